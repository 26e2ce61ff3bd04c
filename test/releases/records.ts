import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");

/** Each has a folder here, made by scripts/record-release.sh and never changed. */
export const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d+\.\d+\.\d+$/.test(name));

export const recordPath = (release, name = "") => join(import.meta.dirname, release, name);

export const readRecord = (release, name) => readFileSync(recordPath(release, name), "utf8");
