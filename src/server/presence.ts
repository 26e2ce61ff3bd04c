import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { instanceOf } from "../api/health/probes.ts";

/** What a running server leaves in its data folder, so that commands can find it. */
export interface Presence {
  url: string;
  configPath: string;
  /** Known only to those who can read the data folder. It also tells this server from a later one. */
  localKey: string;
  /** Its first token is the data folder's, and not WATCHBILL_TOKEN. */
  usesTokenFile?: boolean;
}

const folderOf = (dataDir: string) => join(dataDir, "servers");

export const tokenFile = (dataDir: string) => join(dataDir, "token");

/** Gives a function that takes the announcement back. */
export function announce(dataDir: string, presence: Presence): () => void {
  const path = join(folderOf(dataDir), `${process.pid}-${new URL(presence.url).port}.json`);
  mkdirSync(folderOf(dataDir), { recursive: true, mode: 0o700 });
  writeFileSync(path, JSON.stringify(presence), { mode: 0o600 });
  return () => rmSync(path, { force: true });
}

/** The public name of the Watchbill that answers at a URL, if one does. It is asked with no token. */
async function instanceAt(url: string): Promise<string | undefined> {
  try {
    const { httpFetch } = await import("../lib/http/fetch.ts");
    const response = await httpFetch(`${url.replace(/\/+$/, "")}/healthz`, {
      signal: AbortSignal.timeout(5000),
    });
    return ((await response.json()) as { instance?: string }).instance;
  } catch {
    return undefined;
  }
}

function readPresence(path: string): Presence | undefined {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    // Its server is just starting, or has just stopped.
    return undefined;
  }
}

/**
 * A server that is running on this data folder: any, or the one that `url` leads to, perhaps through
 * a proxy. One that was killed leaves its file behind.
 */
export async function findServer(dataDir: string, url?: string): Promise<Presence | undefined> {
  const names = existsSync(folderOf(dataDir)) ? readdirSync(folderOf(dataDir)) : [];
  const wanted = url && names.length > 0 ? await instanceAt(url) : undefined;
  for (const presence of names.flatMap((name) => readPresence(join(folderOf(dataDir), name)) ?? [])) {
    const instance = instanceOf(presence.localKey);
    if ((!url || instance === wanted) && instance === (await instanceAt(presence.url))) return presence;
  }
  return undefined;
}
