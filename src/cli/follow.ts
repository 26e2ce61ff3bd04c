import { setTimeout as sleep } from "node:timers/promises";
import { stopwatch } from "../lib/clock.ts";
import { type Client, type ExecutionDetail, type TranscriptEntry, WatchbillError } from "../sdk/index.ts";
import type { Connection } from "./connect.ts";

/** Calls are in the transcript and not in the event log, so there is no stream to wait on. */
const POLL_MS = 150;
/** A run outlives its server, so a watcher waits this long for one to come back. */
const PATIENCE_MS = 60_000;

export async function readEntries(api: Client, id: string, after: number): Promise<TranscriptEntry[]> {
  const limit = 500;
  const { data, next } = await api.getWorkspaceTranscript(id, { after, limit });
  return data.length < limit ? data : [...data, ...(await readEntries(api, id, next))];
}

/**
 * Shows each look at an execution, with the entries recorded since the last, until it ends. With
 * no server, nobody else could wake one that is paused or waiting, so that ends the watch too.
 */
export async function follow(
  { api, standalone }: Connection,
  id: string,
  show: (execution: ExecutionDetail, entries: TranscriptEntry[]) => void,
): Promise<ExecutionDetail> {
  let after = 0;
  let unseenMs = stopwatch();
  for (;;) {
    try {
      const execution = await api.getWorkspaceExecution(id);
      const entries = await readEntries(api, id, after);
      after = entries.at(-1)?.id ?? after;
      unseenMs = stopwatch();
      show(execution, entries);
      if (execution.end_time || (standalone && ["paused", "waiting"].includes(execution.status)))
        return execution;
    } catch (error) {
      const isAway = error instanceof WatchbillError && [0, 503].includes(error.status);
      if (!isAway || standalone || unseenMs() > PATIENCE_MS) throw error;
    }
    await sleep(POLL_MS);
  }
}
