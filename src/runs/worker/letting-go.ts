import type { Tx } from "../../db/core.ts";
import { transact } from "../../db/core.ts";
import { release, wake } from "../../db/jobs/leases.ts";
import type { Execution } from "../store.ts";
import { continueExecution } from "../transitions.ts";
import { dropOrphans, suspendIfIdle } from "../waits/idle.ts";
import { insertWaits, openWaits } from "../waits/store.ts";
import type { WaitingFor } from "./interruptions.ts";
import type { RunKind } from "./kinds.ts";
import type { Engine, Turn } from "./run.ts";
import { holdTurn } from "./saving.ts";

const LOCK_FIRST = new Error("The run has open waits, so its kind's locks must come first.");

/**
 * The last transaction of a job whose run goes on. If anything in the run then waits for a person,
 * that is told, and the run may be left with nothing to do.
 */
export function letGo(
  engine: Engine,
  kind: RunKind,
  turn: Turn,
  write: (tx: Tx, execution: Execution) => Promise<void>,
) {
  const attempt = (locksFirst: boolean) =>
    transact(engine, async (tx) => {
      const held = locksFirst ? await kind.lock?.(tx, turn.execution) : undefined;
      const execution = await holdTurn(tx, turn);
      await write(tx, execution);
      const open = await openWaits(tx, execution.id).execute();
      if (open.length === 0) return;
      if (!locksFirst) throw LOCK_FIRST;
      const [oldest, ...others] = await dropOrphans(tx, execution, open);
      // What a withdrawn wait held up can go on, and must not stand until another is settled.
      if (execution.status === "waiting" && (!oldest || others.length + 1 < open.length))
        return void (await continueExecution(tx, execution, {
          queued: (await kind.isFull?.(tx, held)) ?? false,
        }));
      if (!oldest) return;
      await suspendIfIdle(tx, execution, oldest);
      await kind.onWait?.(tx, execution, held);
    });
  // Most runs never wait for anybody, and so never queue for their robot's lock here.
  return attempt(turn.waits.length > 0).catch((error: unknown) =>
    error === LOCK_FIRST ? attempt(true) : Promise.reject(error),
  );
}

/** Gives up the job until what it waits for has happened. */
export const park = (engine: Engine, kind: RunKind, turn: Turn, { until, isOver }: WaitingFor) =>
  letGo(engine, kind, turn, async (tx, execution) => {
    const { lease, waits, delegated } = turn;
    await release(tx, lease, until);
    // In a run that has been paused meanwhile nobody is asked, until it is resumed and comes to the same calls again.
    const asks = waits.length > 0 && execution.status !== "paused" && !execution.queued;
    if (asks) await insertWaits(tx, execution, delegated?.task.id ?? null, waits);
    const calls = waits.map(({ call }) => call);
    const isAnswered =
      asks && !(await openWaits(tx, execution.id).where("call", "in", calls).executeTakeFirst());
    if (isAnswered || (await isOver?.(tx))) await wake(tx, lease.table, lease.row);
  });
