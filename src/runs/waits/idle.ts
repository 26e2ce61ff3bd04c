import { sql } from "kysely";
import type { Tx } from "../../db/core.ts";
import { wake } from "../../db/jobs/leases.ts";
import type { Execution } from "../store.ts";
import { suspendExecution } from "../transitions.ts";
import type { Wait } from "./store.ts";
import { openWaits, settleWaits } from "./store.ts";

/** Withdraws the waits of tasks that have been ended or taken away, and gives those that are left. */
export async function dropOrphans(tx: Tx, execution: Execution, open: Wait[]): Promise<Wait[]> {
  const atWork = await tx.db
    .selectFrom("tasks")
    .select("id")
    .where("execution_id", "=", execution.id)
    .where("status", "in", ["in_progress", "waiting"])
    .execute();
  const isOrphan = ({ owner_task_id }: Wait) =>
    owner_task_id !== null && !atWork.some(({ id }) => id === owner_task_id);
  await settleWaits(tx, execution, open.filter(isOrphan), { status: "cancelled", note: "its task ended" });
  return open.filter((wait) => !isOrphan(wait));
}

/** A locked run that has an open wait is `waiting`, and frees its place, once nothing else in it can go on. */
export async function suspendIfIdle(tx: Tx, { id }: Execution, wait: Wait): Promise<void> {
  // A task that only polls its inbox has a timer too, but no work of its own.
  const { rows } = await sql`
    select from executions where id = ${id} and status = 'running' and job_id is null and wake_at is null and not exists (
      select from tasks where execution_id = ${id} and ended_at is null
        and (job_id is not null or (wake_at is not null and status = 'in_progress')))`.execute(tx.db);
  if (rows.length === 0) return;
  const what =
    wait.kind === "question"
      ? { task_id: wait.request.task_id, question: wait.request.text }
      : { approval_id: wait.id };
  await suspendExecution(tx, id, "waiting", what);
}

/** Whether a settled wait was the last that its job had. */
export const wasLastOfOwner = async (tx: Tx, { execution_id, owner_task_id }: Wait) =>
  !(await openWaits(tx, execution_id)
    .where("owner_task_id", "is not distinct from", owner_task_id)
    .executeTakeFirst());

export const wakeOwner = (tx: Tx, { execution_id, owner_task_id }: Wait) =>
  owner_task_id === null ? wake(tx, "executions", execution_id) : wake(tx, "tasks", owner_task_id);
