import { existsSync, readFileSync } from "node:fs";
import { pathOf } from "../api/http/sub-path.ts";
import { invalid } from "../lib/errors.ts";
import { readVariables } from "../lib/variables.ts";
import { type Presence, tokenFile } from "../server/presence.ts";
import { givenToken } from "../server/settings.ts";
import type { CommandSettings } from "./settings.ts";

/** One host may serve several, each under a path of its own. */
const isSameServer = (one: string, other: string) =>
  URL.canParse(one) && new URL(one).origin === new URL(other).origin && pathOf(one) === pathOf(other);

/**
 * The token to send to `url`. One that was found in a file goes only to the server that it is kept
 * for. `local` is the data folder's server, if that is the one at `url`.
 */
export function tokenFor(settings: CommandSettings, url: string, local: Presence | undefined) {
  const { configPath, dataDir, env, variables } = settings;
  const path = tokenFile(dataDir);
  const kept = local && existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
  const given = givenToken(variables);
  if (!given || env.WATCHBILL_TOKEN) return given || kept;

  const { WATCHBILL_URL: named } = readVariables(configPath, {});
  if (named && isSameServer(named, settings.url ?? url)) return given;
  if (local) return named && local.usesTokenFile ? kept : given;
  // With no server of its own, the folder can hold a token only for the one that it is pointed at.
  if (!named && !existsSync(dataDir)) return given;
  throw invalid({
    code: "foreign_server",
    message: `The token in .env is for ${named || `the server of ${dataDir}`}, so it was not sent to ${url}.`,
    fix: "Set WATCHBILL_TOKEN in the environment, or name that server as WATCHBILL_URL in .env.",
  });
}
