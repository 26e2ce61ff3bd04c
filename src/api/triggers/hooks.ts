import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import { unavailable } from "../../lib/errors.ts";
import { head } from "../../lib/text.ts";
import { isRecord } from "../../lib/tree.ts";
import type { IncomingEvent } from "../../robots/triggers/events.ts";
import { offerWithSecret } from "../../robots/triggers/hooks.ts";
import { sendEvent } from "../../robots/triggers/trigger.ts";
import { actorOf, bearerOf } from "../http/auth.ts";
import { jsonBodies } from "../http/request-body.ts";
import { body, type Host, json, problems, router } from "../http/routing.ts";
import { eventIdIn, TriggerReply, triggerReply } from "./views.ts";

const RETRY_AFTER_SECONDS = "30";

const hook = createRoute({
  method: "post",
  path: "/{id}/{source}",
  operationId: "sendHook",
  summary: "Give a robot an event, in whatever shape its sender has",
  description:
    "Takes the API token, or the `secret` of the robot's `events` entry as the bearer token or as the key of X-Hub-Signature-256. A repeated Idempotency-Key starts nothing new.",
  middleware: [jsonBodies] as const,
  request: { params: z.object({ id: z.string(), source: z.string().max(255) }), body: body(z.unknown()) },
  responses: {
    202: json(TriggerReply, "Received; `accepted` says whether it runs"),
    ...problems(403, 404, 503),
  },
});

function eventOf(c: Context, source: string, data: unknown): IncomingEvent {
  const header = (...names: string[]) => names.map((name) => c.req.header(name)).find(Boolean);
  const type = header("x-github-event") ?? (isRecord(data) ? (data.event_type ?? data.type) : undefined);
  return {
    source,
    data,
    event_type: typeof type === "string" ? head(type, 255) : undefined,
    id: header("idempotency-key", "x-github-delivery", "webhook-id") ?? eventIdIn(data),
    gone: c.req.raw.signal,
  };
}

/** It checks its own callers, so it comes before the token check. */
export const hookRoutes = (host: Host) =>
  router().openapi(hook, async (c) => {
    const { id, source } = c.req.valid("param");
    const event = eventOf(c, source, c.req.valid("json"));
    const proof = {
      bearer: bearerOf(c),
      signature: c.req.header("x-hub-signature-256"),
      body: c.var.rawBody,
    };
    const outcome =
      (await offerWithSecret(host.engine, id, event, proof)) ??
      (await sendEvent(host.engine, await actorOf(host, c), id, event));
    if ("refused" in outcome && outcome.refused === "queue_full") {
      c.header("retry-after", RETRY_AFTER_SECONDS);
      throw unavailable({ code: "queue_full", message: outcome.reason, fix: "Send the event again later." });
    }
    return c.json(triggerReply(outcome), 202);
  });
