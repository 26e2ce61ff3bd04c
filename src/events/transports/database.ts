import { openDatabase } from "../../db/database.ts";
import { openSignals } from "../../db/signals.ts";
import { systemClock } from "../../lib/clock.ts";
import { createLog } from "../../lib/log.ts";
import { createState } from "../../lib/state.ts";
import { publishEvents } from "../publish.ts";
import { type ChangingTypes, openQueues } from "../queues.ts";
import type { LogAccess } from "../read.ts";
import type { Transport, Warn } from "../transport.ts";
import { subscribeToLog } from "./log.ts";

/** The log, for code that has the database open. */
export const logTransport = (
  log: LogAccess,
  workspaceId: string,
  changing?: ChangingTypes,
  warn: Warn = (message) => log.log.warn(message),
): Transport => ({
  subscribe: subscribeToLog(openQueues(log, workspaceId, changing), warn),
  async publish(envelope, cause) {
    await publishEvents(log, [
      { envelope, workspace_id: cause?.workspace_id ?? workspaceId, publisher: null },
    ]);
  },
  close: async () => {},
});

/** The default workspace's log, on connections of its own. */
export async function databaseTransport(url: string, warn: Warn): Promise<Transport> {
  const log = createLog("silent");
  const signals = await openSignals(url, log);
  const db = openDatabase(url);
  return {
    ...logTransport(
      { db, signals, log, clock: systemClock, state: createState() },
      "default",
      undefined,
      warn,
    ),
    close: async () => void (await Promise.all([signals.close(), db.destroy()])),
  };
}
