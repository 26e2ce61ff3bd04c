import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { instanceOf } from "../lib/instance.ts";

/** What a running server leaves in its data folder, so that commands can find it. */
export interface Presence {
  url: string;
  configPath: string;
  /** Known only to those who can read the data folder. It also tells this server from a later one. */
  localKey: string;
  /** Its first token is the data folder's, and not WATCHBILL_TOKEN. */
  usesTokenFile?: boolean;
}

const ANSWER_WITHIN_MS = 5000;

const folderOf = (dataDir: string) => join(dataDir, "servers");

export const tokenFile = (dataDir: string) => join(dataDir, "token");

/** Gives a function that takes the announcement back. */
export function announce(dataDir: string, presence: Presence): () => void {
  const path = join(folderOf(dataDir), `${process.pid}-${new URL(presence.url).port}.json`);
  mkdirSync(folderOf(dataDir), { recursive: true, mode: 0o700 });
  writeFileSync(path, JSON.stringify(presence), { mode: 0o600 });
  return () => rmSync(path, { force: true });
}

/** How the Watchbill at a URL, if one is there, answers a challenge. It is asked with no token. */
async function instanceAt(url: string, challenge: string, signal: AbortSignal): Promise<string | undefined> {
  try {
    const { httpFetch } = await import("../lib/http/fetch.ts");
    const response = await httpFetch(`${url.replace(/\/+$/, "")}/healthz?challenge=${challenge}`, { signal });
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
 * a proxy. One that was killed leaves its file behind, and anything may have its port by now. So a
 * server counts only if it proves that it holds the key in its file.
 */
export async function findServer(dataDir: string, url?: string): Promise<Presence | undefined> {
  const names = existsSync(folderOf(dataDir)) ? readdirSync(folderOf(dataDir)) : [];
  const announced = names.flatMap((name) => readPresence(join(folderOf(dataDir), name)) ?? []);
  if (announced.length === 0) return undefined;
  const asking = new AbortController();
  const timer = setTimeout(() => asking.abort(), ANSWER_WITHIN_MS);
  async function proves(at: string, { localKey }: Presence): Promise<boolean> {
    const challenge = randomUUID();
    return (await instanceAt(at, challenge, asking.signal)) === instanceOf(localKey, challenge);
  }
  // All at once, so that a silent port delays no answer.
  const proofs = announced.map(async (presence) => {
    const isThere = (await proves(presence.url, presence)) && (!url || (await proves(url, presence)));
    return isThere ? presence : Promise.reject();
  });
  const found = await Promise.any(proofs).catch(() => undefined);
  clearTimeout(timer);
  asking.abort();
  return found;
}
