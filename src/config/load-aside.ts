import { statSync } from "node:fs";
import { isTooComplex, offload } from "../lib/offload/index.ts";
import { adoptRules, knownRules } from "../lib/redaction.ts";
import type { Variables } from "../lib/variables.ts";
import { type Config, loadConfig } from "./load.ts";

/** A file of this size takes about a tenth of a second. */
const MAX_INLINE_SIZE = 50_000;

const inWorker = offload<typeof import("./load-aside.ts")>(new URL("./load-aside.ts", import.meta.url));

/** Loading a config finds its secrets, which the server must know to mask. */
export const loadWithRules = (path: string, env: Variables) => ({
  config: loadConfig(path, env),
  rules: knownRules(),
});

function isLarge(path: string): boolean {
  try {
    return statSync(path).size > MAX_INLINE_SIZE;
  } catch {
    // Loading it says what is wrong.
    return false;
  }
}

/** `loadConfig` for a server that is running, which a large file must not hold up. */
export async function loadConfigAside(path: string, env: Variables): Promise<Config> {
  if (!isLarge(path)) return loadConfig(path, env);
  try {
    const limits = { what: "The config", owner: "the config", seconds: 60 };
    const { config, rules } = await inWorker("loadWithRules", [path, { ...env }], limits);
    adoptRules(rules);
    return config;
  } catch (error) {
    // The operator's own file is worth a stall. A start would take it too.
    if (isTooComplex(error)) return loadConfig(path, env);
    throw error;
  }
}
