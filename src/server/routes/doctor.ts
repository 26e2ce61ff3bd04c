import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { requireOperator } from "../../access/actor.ts";
import { Finding } from "../../base/findings.ts";
import { redact } from "../../base/redaction.ts";
import { checkChannels, checkSubscriptions } from "../../delivery/health.ts";
import type { Engine } from "../../executions/run.ts";
import { checkBroker } from "../../upkeep/broker-checks.ts";
import { checkDatabase, checkModels, checkTools } from "../../upkeep/checks.ts";
import { json, problems, router } from "../routing.ts";

/** Everything that `doctor` looks at, in the order shown. A check sends nothing that people would see. */
const CHECKS: ((engine: Engine) => Promise<Finding[]>)[] = [
  checkDatabase,
  checkModels,
  checkTools,
  checkChannels,
  checkSubscriptions,
  checkBroker,
];

const DoctorReport = z
  .object({ ok: z.boolean().describe("Nothing failed."), findings: z.array(Finding) })
  .meta({ id: "DoctorReport" });

const doctor = createRoute({
  method: "get",
  path: "/doctor",
  operationId: "runDoctor",
  summary: "Check what this server depends on",
  responses: { 200: json(DoctorReport, "What each check found"), ...problems(403) },
});

export const doctorRoutes = (engine: Engine) =>
  router().openapi(doctor, async (c) => {
    requireOperator(c.var.actor, "run the doctor");
    const found = await Promise.all(CHECKS.map((check) => check(engine)));
    const findings = found.flat().map((finding) => ({ ...finding, detail: redact(finding.detail) }));
    return c.json({ ok: findings.every(({ status }) => status !== "failed"), findings }, 200);
  });
