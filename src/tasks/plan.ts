import type { Tx } from "../db/core.ts";
import { json } from "../db/database.ts";
import type { TaskSpec } from "./schema.ts";
import type { Provenance, Task } from "./store.ts";
import { changeTask } from "./transitions.ts";

/** Moves tasks of a plan later by so many places. */
export async function shiftTasks(tx: Tx, tasks: Task[], by: number): Promise<void> {
  if (tasks.length === 0) return;
  const ids = tasks.map(({ id }) => id);
  await tx.db
    .updateTable("tasks")
    .set((eb) => ({ position: eb("position", "+", by) }))
    .where("id", "in", ids)
    .execute();
}

export const rewriteTask = (tx: Tx, { id }: Task, spec: TaskSpec, provenance: Provenance) =>
  changeTask(tx, id, "updated", { spec: json(spec) }, provenance);

/** Ends tasks of a plan that have not begun. */
export async function dropTasks(
  tx: Tx,
  tasks: Task[],
  status: "skipped" | "cancelled",
  provenance: Provenance,
) {
  for (const { id } of tasks) await changeTask(tx, id, status, { status, ended_at: tx.now }, provenance);
}
