import { type Tx, transact } from "../db/core.ts";
import { json } from "../db/database.ts";
import { claim, hold, type Lease, LeaseLost, release, wake } from "../db/jobs/leases.ts";
import type { Advance } from "../db/jobs/worker.ts";
import { redact } from "../lib/redaction.ts";
import { shorten } from "../lib/text.ts";
import { requestApprovals } from "../runs/approvals/store.ts";
import { lockExecution, readExecution } from "../runs/control.ts";
import { type Ending, endExecution } from "../runs/ending.ts";
import { provenanceOf } from "../runs/store.ts";
import { type ExecutionKinds, logEnd, outcomeOf, parkAs, takeTurn } from "../runs/worker/advance.ts";
import { handBack, RunFailure, Waiting } from "../runs/worker/interruptions.ts";
import type { Engine, Turn } from "../runs/worker/run.ts";
import { holdTask } from "../runs/worker/saving.ts";
import { finishTask } from "../tasks/board/edit.ts";
import { getTask } from "../tasks/board/read.ts";
import { closeTask, TASK_STOPPED, type TaskEnding } from "../tasks/transitions.ts";
import { isTopmost, teamOf } from "./dispatch.ts";
import { doTask } from "./duties.ts";
import type { TaskRun } from "./waiting.ts";

type TaskTurn = Turn & Pick<TaskRun, "delegated"> & { lease: Lease<"tasks"> };

async function park(tx: Tx, turn: TaskTurn, { for: { until, isOver, approvals } }: Waiting) {
  const [execution] = await Promise.all([holdTask(tx, turn), release(tx, turn.lease, until)]);
  if (approvals) return requestApprovals(tx, execution, turn.lease, approvals);
  if (await isOver?.(tx)) await wake(tx, "tasks", turn.lease.row);
  return execution;
}

async function end(tx: Tx, turn: TaskTurn, ending: TaskEnding): Promise<void> {
  const execution = await holdTask(tx, turn);
  const { task } = turn.delegated;
  const provenance = provenanceOf(execution);
  if (task.duty === "work") {
    const caller = { team: await teamOf(tx, task), within: task, provenance };
    return finishTask(tx, caller, await getTask(tx, caller, task.id), ending);
  }
  await closeTask(tx, task, ending, provenance);
  if (isTopmost(task)) await wake(tx, "executions", execution.id, execution.priority);
}

/** The budget and the time limit are the whole tree's, so whichever task meets one ends them all. */
const endRun = (tx: Tx, kinds: ExecutionKinds, { execution, lease }: TaskTurn, ending: Ending) =>
  kinds[execution.kind].aroundEnd(tx, execution, async () => {
    await lockExecution(tx, execution.id);
    await hold(tx, lease);
    return endExecution(tx, execution.id, ending);
  });

/** The job "advance this task": it runs until the task ends or must wait. */
export function advanceTask(engine: Engine, kinds: ExecutionKinds): Advance<"tasks"> {
  return async (lease, { draining, halted }) => {
    const task = await claim(engine, lease);
    if (!task?.execution_id) return;
    const stopped = new AbortController();
    const stopListening = engine.signals.on(TASK_STOPPED, (id) => {
      if (id === String(task.id)) stopped.abort(new LeaseLost());
    });
    try {
      const execution = await readExecution(engine, task.execution_id);
      const claimedAt = engine.clock.now().getTime();
      const elapsed = () => Math.max(engine.clock.now().getTime() - claimedAt, 0);
      const delegated = { task, ranMs: () => task.ran_ms + elapsed() };
      const turn: TaskTurn = {
        lease,
        execution,
        delegated,
        ranMs: () => execution.ran_ms + elapsed(),
        unsaved: [],
      };
      const shutdown = { draining, halted: AbortSignal.any([halted, stopped.signal]) };

      const conclude = await takeTurn(engine, turn, shutdown, (run) =>
        doTask(Object.assign(run, { delegated })),
      ).then(
        ({ text, quiet, gaps }) =>
          (tx: Tx) =>
            end(tx, turn, { status: "completed", output: text, quiet, gaps: json(gaps) }),
        (error: unknown) => {
          const outcome = halted.aborted ? handBack() : outcomeOf(engine, execution, error);
          if (outcome instanceof Waiting)
            return (tx: Tx) =>
              parkAs(kinds[execution.kind], tx, execution, outcome.for, () => park(tx, turn, outcome));
          if (error instanceof RunFailure)
            return async (tx: Tx) => {
              const ended = await endRun(tx, kinds, turn, outcome);
              tx.afterCommit(() => logEnd(engine, ended));
            };
          const failure = { error: shorten(redact(outcome.error), 2000), error_cause: outcome.cause };
          return (tx: Tx) => end(tx, turn, { status: "failed", ...failure });
        },
      );
      await transact(engine, conclude);
    } finally {
      stopListening();
    }
  };
}
