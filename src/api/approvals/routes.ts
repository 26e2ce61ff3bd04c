import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import type { Core } from "../../db/core.ts";
import { mapPage, PageQuery, pageOf } from "../../lib/page.ts";
import { decideApproval, getApproval, listApprovals } from "../../robots/control/approvals.ts";
import { ApprovalStatus } from "../../runs/approvals/schema.ts";
import { body, json, problems, router } from "../http/routing.ts";
import { ApprovalView, approvalView } from "./views.ts";

const params = z.object({ id: z.string() });

const list = createRoute({
  method: "get",
  path: "/approvals",
  operationId: "listApprovals",
  summary: "List the tool calls for which a person was asked",
  request: {
    query: PageQuery.extend({ status: ApprovalStatus.optional(), execution_id: z.string().optional() }),
  },
  responses: { 200: json(pageOf(ApprovalView), "Newest first"), ...problems() },
});

const get = createRoute({
  method: "get",
  path: "/approvals/{id}",
  operationId: "getApproval",
  summary: "Get an approval",
  request: { params },
  responses: { 200: json(ApprovalView, "The approval"), ...problems(404) },
});

const Reason = z.object({
  reason: z
    .string()
    .trim()
    .max(500)
    .optional()
    .describe("Kept with the decision. On a denial the agent is told."),
});

const DECISIONS = [
  ["approve", "approved", "Let a waiting tool call run, once"],
  ["deny", "denied", "Refuse a waiting tool call; its run goes on without it"],
] as const;

export function approvalRoutes(core: Core) {
  const routes = router()
    .openapi(list, async (c) => {
      const page = await listApprovals(core, c.var.actor, c.req.valid("query"));
      return c.json(mapPage(page, approvalView), 200);
    })
    .openapi(get, async (c) =>
      c.json(approvalView(await getApproval(core, c.var.actor, c.req.valid("param").id)), 200),
    );
  for (const [verb, status, summary] of DECISIONS) {
    const route = createRoute({
      method: "post",
      path: `/approvals/{id}/${verb}`,
      operationId: `${verb}ToolCall`,
      summary,
      request: { params, body: { ...body(Reason), required: false } },
      responses: { 200: json(ApprovalView, "The approval, decided"), ...problems(403, 404, 409) },
    });
    routes.openapi(route, async (c) => {
      const decision = { status, note: c.req.valid("json").reason };
      return c.json(
        approvalView(await decideApproval(core, c.var.actor, c.req.valid("param").id, decision)),
        200,
      );
    });
  }
  return routes;
}
