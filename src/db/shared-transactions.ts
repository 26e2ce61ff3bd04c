import pLimit from "p-limit";
import { DatabaseUnavailable } from "../lib/errors.ts";
import { batched } from "./batching.ts";
import { RolledBack } from "./connection.ts";
import { type Core, type Tx, transact } from "./core.ts";

type Work = (tx: Tx) => Promise<unknown>;

const MAX_WORKS_PER_COMMIT = 50;

async function share(core: Core, works: Work[]): Promise<unknown[]> {
  try {
    return await transact(core, (tx) => Promise.all(works.map((work) => work(tx))));
  } catch (error) {
    // A commit that got no answer may have happened, so nothing is tried again after one.
    const isWorthRetrying =
      error instanceof DatabaseUnavailable ? error instanceof RolledBack : works.length > 1;
    if (!isWorthRetrying) throw error;
    return works.map((work) => transact(core, work));
  }
}

interface Line {
  waiting: number;
  join(work: Work): Promise<unknown>;
}

const linesByKey = () => new Map<string, Line>();

/**
 * `transact` for work that tends to come in waves or to queue on one lock. All that waits under
 * one `key` runs side by side in one transaction. If any of it fails, each is done again alone,
 * so `work` must change nothing but through its `tx`.
 */
export async function transactWithOthers<T>(core: Core, key: string, work: (tx: Tx) => Promise<T>) {
  const lines = core.state(linesByKey);
  const line = lines.get(key) ?? {
    waiting: 0,
    join: batched(MAX_WORKS_PER_COMMIT, (all: Work[]) => share(core, all)),
  };
  lines.set(key, line);
  line.waiting++;
  try {
    return (await line.join(work)) as T;
  } finally {
    if (--line.waiting === 0) lines.delete(key);
  }
}

const turnsInTransaction = () => pLimit(1);

/** `transactWithOthers` for work that must see what the work before it has written. */
export const transactInTurn = <T>(core: Core, key: string, work: (tx: Tx) => Promise<T>) =>
  transactWithOthers(core, key, (tx) => tx.txState(turnsInTransaction)(() => work(tx)));
