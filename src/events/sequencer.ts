import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { systemClock } from "../lib/clock.ts";
import { repeat } from "../lib/repeat.ts";
import type { LogAccess } from "./read.ts";

export const EVENTS_APPENDED = "events.appended";
/** New events have their `seq` and can be read. The detail lists their types, or is empty for "any". */
export const EVENTS_STAMPED = "events.stamped";

const BATCH = 2000;
const GATHER_MS = 25;
const MAX_DETAIL_LENGTH = 4000;
/** Catches events whose writer died between committing and stamping. */
const SWEEP_MS = 2000;

/** Numbers a batch of committed events, and gives how many. */
export async function stampEvents({ db, signals }: LogAccess): Promise<number> {
  const { rows } = await sql<{
    stamped: number;
    types: string[] | null;
  }>`select * from stamp_events(${BATCH})`.execute(db);
  const { stamped = 0, types } = rows[0] ?? {};
  const detail = types?.join(" ") ?? "";
  if (stamped > 0) signals.send(EVENTS_STAMPED, detail.length > MAX_DETAIL_LENGTH ? "" : detail);
  return stamped;
}

/**
 * Numbers events after they commit. Numbering at insert would let a slow transaction commit a low
 * number behind a reader's cursor, and a lock in every transaction would queue all runs behind it.
 */
export function startSequencer(core: LogAccess): { stop(): Promise<void> } {
  const loop = repeat(
    { name: "sequencer", clock: systemClock, log: core.log, everyMs: SWEEP_MS },
    async () => {
      const stamped = await stampEvents(core);
      if (stamped === BATCH) return systemClock.now();
      // Under load, let the next batch gather rather than stamp each commit alone.
      if (stamped > 0) await sleep(GATHER_MS);
      return undefined;
    },
  );
  const stopListening = core.signals.on(EVENTS_APPENDED, loop.nudge);
  return {
    async stop() {
      stopListening();
      await loop.nudge();
      await loop.stop();
    },
  };
}
