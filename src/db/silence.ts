import type { Socket } from "node:net";
import pg from "pg";
import { batched } from "./batching.ts";
import { connectionSettings, setUpSession } from "./session.ts";

export const SILENT_AFTER_MS = 5000;

/** Asks, on a new connection, which of these backends are working or waiting for a lock. If it cannot, none is. */
async function areWorking(url: string, pids: (number | undefined)[]): Promise<boolean[]> {
  const patience = { connectionTimeoutMillis: SILENT_AFTER_MS, query_timeout: SILENT_AFTER_MS };
  const client = new pg.Client({ ...connectionSettings(url), ...patience }).on("error", () => {});
  try {
    await client.connect();
    // A backend belongs to the role that logged in, and its state is hidden from one that is set after that.
    await setUpSession(client, { role: "none" });
    const { rows } = await client.query<{ pid: number }>(
      "select pid from pg_stat_activity where pid = any($1) and usename = user and wait_event_type is distinct from 'Client'",
      [pids],
    );
    return pids.map((pid) => rows.some((row) => row.pid === pid));
  } catch {
    return pids.map(() => false);
  } finally {
    void client.end();
  }
}

const socketOf = (client: pg.ClientBase) => (client as pg.Client).connection.stream as Socket;

/**
 * Ends a pool's connections that have gone silent, as behind a firewall that has forgotten them.
 * A slow statement is just as quiet, so PostgreSQL is asked first whether it is still at work.
 */
export function watchForSilence(url: string, afterMs = SILENT_AFTER_MS) {
  const idle = new Set<Socket>();
  const isWorking = batched(Number.POSITIVE_INFINITY, (pids: (number | undefined)[]) =>
    areWorking(url, pids),
  );

  async function examine(socket: Socket, pid: number | undefined): Promise<void> {
    if (socket.writableEnded) return void socket.destroy();
    if (idle.has(socket)) return;
    const { bytesRead } = socket;
    if ((await isWorking(pid)) || socket.bytesRead > bytesRead) return void socket.setTimeout(afterMs);
    // The idle ones went the same way, and each would take as long to be found out.
    for (const each of [socket, ...idle]) each.destroy(new Error("the connection has gone silent"));
  }

  return {
    watch(client: pg.ClientBase, pid: () => number | undefined) {
      const socket = socketOf(client);
      socket.setTimeout(afterMs).on("timeout", () => void examine(socket, pid()));
      socket.once("close", () => idle.delete(socket));
    },
    lent: (client: pg.ClientBase) => void idle.delete(socketOf(client)),
    returned(client: pg.ClientBase) {
      if (!socketOf(client).destroyed) idle.add(socketOf(client));
    },
  };
}
