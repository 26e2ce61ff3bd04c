import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Log } from "../lib/log.ts";
import { connectionSettings } from "./database.ts";

/**
 * Hints to every server on the database that there is something to look at. A hint can be lost,
 * so listeners also look on a timer or on `RECONNECTED`; what matters is always in rows.
 */
export interface Signals {
  /** `detail` must stay under 7,000 bytes as JSON: PostgreSQL limits a notification's size. */
  send(topic: string, detail?: string): void;
  /** Tells this process alone. */
  sendHere(topic: string, detail?: string): void;
  on(topic: string, listener: (detail: string) => void): () => void;
  close(): Promise<void>;
}

export const DISCONNECTED = "database.disconnected";
export const RECONNECTED = "database.reconnected";

const CHANNEL = "watchbill";
const RECONNECT_MS = 1000;
const GATHER_MS = 20;

export async function openSignals(url: string, log: Log): Promise<Signals> {
  const self = randomUUID();
  const local = new EventEmitter().setMaxListeners(0);
  const outbox = new Set<string>();
  let client: pg.Client | undefined;
  let sending: Promise<void> | undefined;
  let closed = false;
  let retry: NodeJS.Timeout | undefined;

  async function connect(): Promise<void> {
    const next = new pg.Client(connectionSettings(url));
    next.on("error", () => lose(next)).on("end", () => lose(next));
    next.on("notification", ({ payload = "" }) => {
      const [, sender, topic = "", detail = ""] = /^(\S+) (\S+) (.*)$/s.exec(payload) ?? [];
      if (sender !== self) local.emit(topic, detail);
    });
    await next.connect();
    await next.query(`set synchronous_commit = off; listen ${CHANNEL}`);
    if (closed) await next.end();
    else client = next;
  }

  function lose(lost: pg.Client): void {
    if (client !== lost) return;
    client = undefined;
    lost.end().catch(() => {});
    log.warn("Lost the database connection; work goes on when it is back.");
    reconnect();
  }

  function reconnect(): void {
    if (closed) return;
    local.emit(DISCONNECTED, "");
    retry = setTimeout(() => connect().then(() => local.emit(RECONNECTED, ""), reconnect), RECONNECT_MS);
  }

  // NOTIFY takes a global lock until commit, so it stays out of the transactions that do the work,
  // and whatever piles up just after one batch goes out in the next.
  async function flush(): Promise<void> {
    while (outbox.size > 0) {
      const batch = [...outbox];
      outbox.clear();
      await client
        ?.query(`select pg_notify('${CHANNEL}', each) from unnest($1::text[]) each`, [batch])
        .catch((err: unknown) => log.debug({ err }, "A signal was lost."));
      await sleep(GATHER_MS);
    }
    sending = undefined;
  }

  await connect();
  return {
    send(topic, detail = "") {
      local.emit(topic, detail);
      outbox.add(`${self} ${topic} ${detail}`);
      sending ??= flush();
    },
    sendHere: (topic, detail = "") => void local.emit(topic, detail),
    on(topic, listener) {
      local.on(topic, listener);
      return () => void local.off(topic, listener);
    },
    async close() {
      closed = true;
      clearTimeout(retry);
      // The last ones tell other servers of the work that this one hands back.
      await Promise.race([sending, sleep(RECONNECT_MS, undefined, { ref: false })]);
      const last = client;
      client = undefined;
      await last?.end();
    },
  };
}
