import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import type { Core } from "../../db/core.ts";
import { receiveRequest } from "../../inbound/inbox.ts";
import { readBytes } from "../http/request-body.ts";
import { body, json, problems, router } from "../http/routing.ts";

const inbound = createRoute({
  method: "post",
  path: "/channels/{name}/inbound",
  operationId: "receiveChannelEvent",
  summary:
    "Take an event from Lark, Slack or Telegram, proved by the platform's signature and not by a token",
  security: [],
  request: { params: z.object({ name: z.string() }), body: body(z.looseObject({})) },
  responses: {
    200: json(z.object({ challenge: z.string().optional() }), "Stored, or known already"),
    ...problems(404, 413),
  },
});

export function channelRoutes(core: Core) {
  const routes = router();
  // Documented but not validated: nothing may parse the body before its signature is checked.
  routes.openAPIRegistry.registerPath(inbound);
  routes.post(inbound.getRoutingPath(), async (c) => {
    const request = { headers: c.req.raw.headers, body: Buffer.from(await readBytes(c.req.raw)) };
    return c.json(await receiveRequest(core, c.req.param("name"), request), 200);
  });
  return routes;
}
