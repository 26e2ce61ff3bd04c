import { type Core, signalAfterCommit, type Tx } from "../../db/core.ts";
import { systemClock } from "../../lib/clock.ts";
import { repeat } from "../../lib/repeat.ts";
import type { Execution } from "../store.ts";

export type RunStatus = Pick<Execution, "status" | "ended_at">;

/** Tells the workers in this process what was done to their executions, on whichever server. */
export interface StatusWatch {
  /** Gives a function that ends the watch. Any number of workers may watch one execution. */
  watch(executionId: string, notice: (status: RunStatus) => void): () => void;
  stop(): Promise<void>;
}

const STATUS_CHANGED = "execution.status";
/** Catches a change whose signal was lost. */
const SWEEP_MS = 3000;

/** Has every worker on this execution look at its status, without waiting for its next write. */
export const alertWorkers = (tx: Tx, executionId: string) =>
  signalAfterCommit(tx, STATUS_CHANGED, executionId);

export function startStatusWatch(core: Core): StatusWatch {
  const watchers = new Set<{ id: string; notice: (status: RunStatus) => void }>();
  const loop = repeat(
    { name: "status watch", clock: systemClock, log: core.log, everyMs: SWEEP_MS },
    async () => {
      // One that begins to watch during the query has a newer row than the query may give.
      const watching = [...watchers];
      if (watching.length === 0) return undefined;
      const stopped = await core.db
        .selectFrom("executions")
        .select(["id", "status", "ended_at"])
        .where((eb) => eb("id", "=", eb.fn.any(eb.val(watching.map(({ id }) => id)))))
        .where("status", "not in", ["running", "pending"])
        .execute();
      const statuses = new Map(stopped.map((row) => [row.id, row]));
      for (const { id, notice } of watching) {
        const status = statuses.get(id);
        if (status) notice(status);
      }
      return undefined;
    },
  );
  const stopListening = core.signals.on(STATUS_CHANGED, loop.nudge);
  return {
    watch(id, notice) {
      const watcher = { id, notice };
      watchers.add(watcher);
      return () => void watchers.delete(watcher);
    },
    stop() {
      stopListening();
      return loop.stop();
    },
  };
}
