import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { openSession } from "../../access/sessions.ts";
import { unauthorized } from "../../lib/errors.ts";
import { bearerOf, keepInCookie, requireOwnOrigin } from "../http/auth.ts";
import { type Host, json, problems, router } from "../http/routing.ts";

const redeem = createRoute({
  method: "post",
  path: "/session/link",
  operationId: "signInByLink",
  summary: "Trade the code of the link that `serve` printed, sent as the bearer token, for the cookie",
  responses: { 200: json(z.object({ signed_in: z.boolean() }), "Done"), ...problems(403) },
});

export const signInLinkRoutes = (host: Host) =>
  router().openapi(redeem, async (c) => {
    requireOwnOrigin(c);
    const token = host.signInLink?.redeem(bearerOf(c) ?? "");
    const key = token && (await openSession(host.engine, token));
    if (!key) {
      throw unauthorized({
        code: "link_spent",
        message: "This link has been used, or is more than an hour old.",
        fix: "Sign in with a token.",
      });
    }
    keepInCookie(c, key);
    return c.json({ signed_in: true }, 200);
  });
