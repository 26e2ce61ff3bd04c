import type { Core, Tx } from "../db/core.ts";
import { wake } from "../db/jobs/leases.ts";
import { type Execution, reportExecution } from "./store.ts";
import { Waiting } from "./worker/interruptions.ts";
import { alertWorkers } from "./worker/oversight.ts";

/** The types of the events with which an execution ends. */
export const ENDINGS = ["execution.completed", "execution.failed", "execution.cancelled"];

/** Whether a worker may go on with it. */
export const mayRun = ({ status, queued }: Pick<Execution, "status" | "queued">) =>
  status === "running" || (status === "pending" && !queued);

/** Unwinds a worker whose execution is paused, waits for a person, or has lost its slot. */
export const suspended = (executionId: string) =>
  new Waiting({ isOver: async (tx) => mayRun(await readExecution(tx, executionId)) });

const executionNamed = (core: Core, id: string) =>
  core.db.selectFrom("executions").selectAll().where("id", "=", id);

export const readExecution = (core: Core, id: string): Promise<Execution> =>
  executionNamed(core, id).executeTakeFirstOrThrow();

export const lockExecution = (tx: Tx, id: string): Promise<Execution> =>
  executionNamed(tx, id).forNoKeyUpdate().executeTakeFirstOrThrow();

const setStanding = (tx: Tx, id: string, standing: Pick<Execution, "status" | "queued" | "paused_at">) =>
  tx.db.updateTable("executions").set(standing).where("id", "=", id).returningAll().executeTakeFirstOrThrow();

/** Stops a locked execution before its next step. Calls in flight finish and are recorded. */
export async function suspendExecution(tx: Tx, id: string, status: "paused" | "waiting", more?: object) {
  const execution = await setStanding(tx, id, {
    status,
    queued: false,
    paused_at: status === "paused" ? tx.now : null,
  });
  reportExecution(tx, execution, status, more);
  alertWorkers(tx, id);
  return execution;
}

/**
 * Lets a locked execution go on, or queues it. Its own job is the one that is woken, so whatever
 * else of it was suspended is for that job to wake.
 */
export async function continueExecution(tx: Tx, before: Execution, { queued }: { queued: boolean }) {
  const status = before.started_at && !queued ? "running" : "pending";
  const execution = await setStanding(tx, before.id, { status, queued, paused_at: null });
  // One that has begun and must queue says so when it gets its slot.
  const change = before.status === "confirming" ? "confirmed" : "resumed";
  if (!(queued && before.started_at)) reportExecution(tx, execution, change);
  if (!queued) await wake(tx, "executions", execution.id, execution.priority);
  return execution;
}
