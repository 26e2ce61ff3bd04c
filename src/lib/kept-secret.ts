import { randomBytes } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { errorCode } from "./errors.ts";

export const randomSecret = (prefix = "") => prefix + randomBytes(32).toString("base64url");

/** The secret in a file that only its owner can read, made on first use. Racing callers get one. */
export function keptSecret(path: string, first = randomSecret()): string {
  if (!existsSync(path)) {
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, `${first}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, path);
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(path, "utf8").trim();
}
