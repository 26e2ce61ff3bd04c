import { existsSync, readFileSync } from "node:fs";
import { rememberSecret } from "../lib/redaction.ts";
import { tokenFile } from "./presence.ts";
import { secretKeyFile } from "./secret-key.ts";
import type { Settings } from "./settings.ts";

/** A tool may read the data folder, whether or not this process uses the keys in it. */
export function rememberOwnSecrets({ dataDir, variables }: Settings): void {
  rememberSecret(variables.WATCHBILL_TOKEN ?? "");
  for (const path of [tokenFile(dataDir), secretKeyFile(dataDir)].filter(existsSync))
    rememberSecret(readFileSync(path, "utf8"));
}
