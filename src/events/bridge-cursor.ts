import { type LogAccess, latestSeq } from "./read.ts";

declare module "../db/database.ts" {
  interface Tables {
    /** How far the log has been confirmed by the broker. */
    event_bridge: { id: number; cursor: number };
  }
}

/** The bridge begins at the log's end, unless it has begun: a broker that is added later is not sent the whole past. */
export async function markBridgeStart(log: LogAccess): Promise<void> {
  await log.db
    .insertInto("event_bridge")
    .values({ id: 1, cursor: await latestSeq(log) })
    .onConflict((taken) => taken.doNothing())
    .execute();
}
