import { Hono } from "hono";
import { isOperator } from "../../access/actor.ts";
import { DatabaseUnavailable } from "../../lib/errors.ts";
import { instanceOf } from "../../lib/instance.ts";
import { bearerOf } from "../http/auth.ts";
import type { Host } from "../http/routing.ts";

/** What monitors ask, and all that a worker answers. Neither needs a token. */
export const probeRoutes = ({ engine, localKey, vitals, authenticate }: Host) =>
  new Hono()
    .get("/healthz", async (c) => {
      const instance = instanceOf(localKey, c.req.query("challenge"));
      const stopped = (await vitals?.stopped()) ?? [];
      if (stopped.length === 0) return c.json({ status: "ok", instance });
      const error_description = `Not working: ${stopped.join(", ")}. The server's log has the cause.`;
      return c.json({ status: "failing", instance, stopped, error: "server_error", error_description }, 503);
    })
    .get("/metrics", async (c) => {
      const { inTime, renderMetrics } = await import("../../maintenance/metrics.ts");
      const token = bearerOf(c);
      const withNames = token
        ? await inTime(engine, authenticate(token)).then(isOperator, (error: unknown) =>
            error instanceof DatabaseUnavailable ? false : Promise.reject(error),
          )
        : false;
      const { type, text } = await renderMetrics(engine, { withNames });
      return c.body(text, 200, { "content-type": type });
    });
