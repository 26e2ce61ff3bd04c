import { createHash } from "node:crypto";
import { Hono } from "hono";
import { sql } from "kysely";
import { isOperator } from "../../access/actor.ts";
import { DatabaseUnavailable } from "../../lib/errors.ts";
import { bearerOf } from "../http/auth.ts";
import type { Host } from "../http/routing.ts";

/** What monitors ask, and all that a worker answers. Neither needs a token. */
export const probeRoutes = ({ engine, localKey, authenticate }: Host) =>
  new Hono()
    .get("/healthz", async (c) => {
      await sql`select 1`.execute(engine.db);
      return c.json({ status: "ok", instance: instanceOf(localKey, c.req.query("challenge")) });
    })
    .get("/metrics", async (c) => {
      const token = bearerOf(c);
      const withNames = token
        ? await authenticate(token).then(isOperator, (error: unknown) =>
            error instanceof DatabaseUnavailable ? false : Promise.reject(error),
          )
        : false;
      const { renderMetrics } = await import("../../maintenance/metrics.ts");
      const { type, text } = await renderMetrics(engine, { withNames });
      return c.body(text, 200, { "content-type": type });
    });

/** A public name for the server that holds this key. With a fresh challenge, only that server can give it. */
export const instanceOf = (localKey: string, challenge = "") =>
  createHash("sha256")
    .update(localKey + challenge)
    .digest("hex")
    .slice(0, 16);
