import { expect, test } from "vitest";
import { serveBinary, spawnWatchbill } from "../support/binary.ts";
import { createBroker } from "../support/broker.ts";
import { answerTo, publish } from "../support/events.ts";
import { says } from "../support/model.ts";
import { createProject, TOKEN } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const ask = (ship) =>
  publish(ship, "agent.feedback.requested", { agent_id: "scout", message: "Cover Q3 too" });
const responseTo = async (ship, request) =>
  (await answerTo(ship, request, "agent.feedback.response")).payload.response;
const findingOn = async (ship, subject) =>
  (await ship.get("/v1/doctor")).findings.find((each) => each.subject === subject);

const startRouter = ({ folder }, { url }, AMQP_URL) =>
  spawnWatchbill({ folder, env: { AMQP_URL, WATCHBILL_URL: url, WATCHBILL_TOKEN: TOKEN } }, [
    "feedback-router",
  ]);

test("a request from before the router's first start is answered, and until then doctor says that it waits", async (context) => {
  const broker = await createBroker(context);
  const onBroker = await broker.watch("agent.feedback.requested");
  const ship = await startWatchbill({ env: { AMQP_URL: broker.url }, script: () => says("Will do.") });
  const request = await ask(ship);
  await until(() => onBroker.length);
  await until(async () => (await findingOn(ship, "feedback router"))?.status === "failed");

  startRouter(ship, ship, broker.url);
  expect(await responseTo(ship, request)).toBe("Will do.");
  for (const subject of ["broker", "feedback router"])
    expect((await findingOn(ship, subject)).status).toBe("ok");
});

test("doctor fails on a broker that cannot be reached, and shows no password", async (context) => {
  const proxy = await (await createBroker(context)).proxy();
  proxy.cut();
  const finding = await findingOn(await startWatchbill({ env: { AMQP_URL: proxy.url } }), "broker");
  expect(finding).toMatchObject({ status: "failed", fix: "Check AMQP_URL." });
  expect(finding.detail).not.toContain("CANARY");
});

test.for(["the log", "a broker"])(
  "a request from before the first worker's start is answered over %s",
  async (way, context) => {
    const AMQP_URL = way === "a broker" ? (await createBroker(context)).url : "";
    const project = await createProject({ env: { AMQP_URL }, script: [says("Will do.")] });
    const api = await serveBinary(project, "--role", "api");
    const request = await ask(api);
    await serveBinary(project, "--role", "worker");
    if (AMQP_URL) startRouter(project, api, AMQP_URL);
    expect(await responseTo(api, request)).toBe("Will do.");
  },
);
