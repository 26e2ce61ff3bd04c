import { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import type { Actor } from "../../access/actor.ts";
import type { SignInLink } from "../../access/sign-in-link.ts";
import type { Config } from "../../config/load.ts";
import type { Backbone } from "../../events/commands.ts";
import type { Vitals } from "../../health/vitals.ts";
import type { ProblemStatus } from "../../lib/errors.ts";
import { type Locale, toLocale } from "../../lib/locale.ts";
import { faultsOf, invalidFields } from "../../lib/validation.ts";
import type { Variables } from "../../lib/variables.ts";
import type { Engine } from "../../runs/worker/run.ts";

/** What routes are served by. */
export interface Host {
  engine: Engine;
  backbone: Backbone;
  env: Variables;
  configPath: string;
  localKey: string;
  /** False inside a one-off command. */
  firesClock: boolean;
  /** A config for `doctor` to check in place of the applied one. */
  unapplied?: Config;
  signInLink?: SignInLink;
  vitals?: Vitals;
  authenticate(token: string | undefined): Promise<Actor>;
}

export interface Env {
  Variables: { actor: Actor; rawBody: Uint8Array };
}

export const router = () =>
  new OpenAPIHono<Env>({
    defaultHook(result) {
      if (!result.success) throw invalidFields(faultsOf(result.error));
    },
  });

export const json = <S extends z.ZodType>(schema: S, description: string) => ({
  description,
  content: { "application/json": { schema } },
});

export const body = <S extends z.ZodType>(schema: S) => ({
  required: true,
  content: { "application/json": { schema } },
});

const ErrorBody = z.object({ error: z.string(), error_description: z.string() }).meta({ id: "Refusal" });

/** The refusals that a route can give, besides those that all can: the default covers a body too large or an outage. */
export const problems = (...statuses: ProblemStatus[]) =>
  Object.fromEntries(
    [400, 401, ...statuses, "default"].map((status) => [
      status,
      json(ErrorBody, "Refused; the description says why."),
    ]),
  ) as Record<never, never>;

export const LocaleQuery = z.object({
  locale: z.string().max(35).optional().describe("en or zh. It wins over Accept-Language."),
});

/** The locale that the caller asked for, if any. */
export function askedLocale(c: Context, inBody?: string): Locale | undefined {
  const tag = inBody || c.req.query("locale") || c.req.header("accept-language")?.replace(/^\*$/, "");
  return tag ? toLocale(tag) : undefined;
}

export const listOf = <S extends z.ZodType>(item: S) => z.object({ data: z.array(item) });
