import { readCatalog } from "../../agents/catalog.ts";
import { type Tx, transact } from "../../db/core.ts";
import { DatabaseUnavailable } from "../../db/database.ts";
import { claim, hold, type Lease, LeaseLost, release, wake } from "../../db/jobs/leases.ts";
import type { Advance, Shutdown } from "../../db/jobs/worker.ts";
import { withDeadline } from "../../lib/clock.ts";
import { formatDuration } from "../../lib/duration.ts";
import { describeError, Problem } from "../../lib/errors.ts";
import { requestApprovals } from "../approvals/store.ts";
import { chargeLostCall } from "../budgets/reservations.ts";
import { mayRun } from "../control.ts";
import { type Ending, endExecution } from "../ending.ts";
import { tally } from "../journal/tally.ts";
import type { Execution } from "../store.ts";
import { poseQuestion } from "../waits/questions.ts";
import { AttemptFailure, handBack, RunFailure, Waiting, type WaitingFor } from "./interruptions.ts";
import { type Engine, overseen, type Run, type Turn, type Write } from "./run.ts";
import { transactWithSiblings, writeFenced } from "./saving.ts";

/** What differs between kinds of execution. The turn around it is the same for all. */
export interface ExecutionKind {
  /** Does the work from wherever the record stands, and gives what to store as it completes. */
  work(run: Run): Promise<Write>;
  /** Wraps `end`: first the locks that come before the execution's, then what follows from it. */
  aroundEnd(tx: Tx, execution: Execution, end: () => Promise<Execution>): Promise<Execution>;
  /** The same around `wait`, which leaves the execution waiting for a person unless it was paused first. */
  aroundWait?(tx: Tx, execution: Execution, wait: () => Promise<Execution>): Promise<Execution>;
}

export type ExecutionKinds = Record<Execution["kind"], ExecutionKind>;

/** A run that takes its worker down this often with nothing new recorded is the likely cause. */
const MOST_RESUMES = 3;

/** Does `work` on a claimed row, within the execution's time limit and under its oversight. */
export async function takeTurn<T>(
  engine: Engine,
  turn: Turn,
  { draining, halted }: Shutdown,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { resumes } = turn.delegated?.task ?? turn.execution;
  const { id, settings, catalog_id, workspace_id } = turn.execution;
  if (resumes > MOST_RESUMES) {
    throw new RunFailure(
      "crash",
      `The run was resumed ${MOST_RESUMES} times, and its server stopped each time before it got further.`,
    );
  }
  const catalog = await readCatalog(engine, catalog_id, workspace_id);
  const log = engine.log.child({ execution_id: id });
  const limit = {
    ms: settings.time_limit_ms - turn.ranMs(),
    reason: () =>
      new RunFailure(
        "timeout",
        `The run timed out after ${formatDuration(settings.time_limit_ms)}. Raise executor.max_duration, or ask for less.`,
      ),
    parent: halted,
  };
  return withDeadline(engine.clock, limit, ({ signal }) =>
    overseen({ ...engine, ...turn, log, catalog, signal, draining, givenUp: new Map() }, async (run) => {
      await chargeLostCall(run);
      return work(run);
    }),
  );
}

export function outcomeOf(
  engine: Engine,
  execution: Execution,
  error: unknown,
): Extract<Ending, { status: "failed" }> | Waiting {
  if (error instanceof LeaseLost || error instanceof DatabaseUnavailable) throw error;
  if (error instanceof Waiting) return error;
  if (error instanceof RunFailure || error instanceof AttemptFailure) {
    return { status: "failed", cause: error.cause, error: error.message };
  }
  if (error instanceof Problem) return { status: "failed", cause: error.code, error: error.message };
  engine.log.error({ err: error, execution_id: execution.id }, "A run hit an internal error.");
  return { status: "failed", cause: "internal", error: `Internal error: ${describeError(error)}` };
}

async function park(
  tx: Tx,
  lease: Lease<"executions">,
  ranMs: number,
  { until, isOver, question, approvals }: WaitingFor,
): Promise<Execution> {
  const latest = await hold(tx, lease, { ran_ms: ranMs });
  await release(tx, lease, until);
  if (approvals) return requestApprovals(tx, latest, lease, approvals);
  if (question && latest.status === "running") return poseQuestion(tx, latest.id, question);
  if (question ? mayRun(latest) : await isOver?.(tx)) await wake(tx, lease.table, lease.row);
  return latest;
}

/** Parks a worker, with what its kind of execution adds if the wait is for a person. */
export async function parkAs(
  kind: ExecutionKind,
  tx: Tx,
  execution: Execution,
  { question, approvals }: WaitingFor,
  parked: () => Promise<Execution>,
): Promise<void> {
  await ((question || approvals) && kind.aroundWait ? kind.aroundWait(tx, execution, parked) : parked());
}

/** Logs and counts an end that has been committed. */
export function logEnd({ log }: Engine, { id, robot, status, mode, error, outputs }: Execution): void {
  tally("runs", { status });
  const facts = { execution_id: id, robot, mode, result: outputs.report?.summary, error: error ?? undefined };
  log[error ? "warn" : "info"](facts, `Run ${status}.`);
}

/** The job "advance this execution": it runs until the execution ends or must wait. */
export const advanceExecution =
  (engine: Engine, kinds: ExecutionKinds): Advance<"executions"> =>
  async (lease, shutdown) => {
    const execution = await claim(engine, lease);
    if (!execution) return;
    const kind = kinds[execution.kind];
    const claimedAt = engine.clock.now().getTime();
    const ranMs = () => execution.ran_ms + Math.max(engine.clock.now().getTime() - claimedAt, 0);

    const wait = ({ for: what }: Waiting) =>
      transact(engine, (tx) => parkAs(kind, tx, execution, what, () => park(tx, lease, ranMs(), what)));

    let ending: Ending = { status: "completed" };
    let completion: Write = {};
    const turn: Turn = { lease, execution, ranMs, unsaved: [] };
    try {
      completion = await takeTurn(engine, turn, shutdown, kind.work);
    } catch (error) {
      const outcome = shutdown.halted.aborted ? handBack() : outcomeOf(engine, execution, error);
      if (outcome instanceof Waiting) return wait(outcome);
      ending = outcome;
    }

    const ended = await transactWithSiblings(engine, execution, "end", (tx) =>
      kind.aroundEnd(tx, execution, async () => {
        await writeFenced(tx, turn, completion);
        return endExecution(tx, execution.id, ending);
      }),
    ).catch((error: unknown) => (error instanceof Waiting ? wait(error) : Promise.reject(error)));
    if (ended) logEnd(engine, ended);
  };
