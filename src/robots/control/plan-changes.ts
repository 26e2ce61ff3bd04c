import type { Tx } from "../../db/core.ts";
import { json } from "../../db/database.ts";
import { appendEvent, type ChangeOf } from "../../events/append.ts";
import { type Execution, provenanceOf } from "../../runs/store.ts";
import { defaultTaskKey, type TaskSource, type TaskSpec } from "../../tasks/schema.ts";
import { insertPlan, readPlan, type Task } from "../../tasks/store.ts";

/** From here on, positions are those of tasks that a person wants last, whatever is planned later. */
const LAST = 1_000_000;

const isWantedLast = ({ position, status }: Task) => position >= LAST && status === "pending";

const after = (tasks: Task[]) => Math.max(-1, ...tasks.map(({ position }) => position)) + 1;

async function insertAt(
  tx: Tx,
  execution: Execution,
  source: TaskSource,
  specs: TaskSpec[],
  position: number,
) {
  const owner = { workspace_id: execution.workspace_id, execution_id: execution.id, source };
  const added = await insertPlan(tx, owner, specs, provenanceOf(execution));
  if (position > 0) await shift(tx, added, position);
  return added;
}

async function shift(tx: Tx, tasks: Task[], by: number): Promise<void> {
  if (tasks.length === 0) return;
  await tx.db
    .updateTable("tasks")
    .set((eb) => ({ position: eb("position", "+", by) }))
    .where(
      "id",
      "in",
      tasks.map(({ id }) => id),
    )
    .execute();
}

/** Gives tasks the next default keys that nothing in the plan has. */
function withFreeKeys(plan: Task[], specs: TaskSpec[]): TaskSpec[] {
  const taken = new Set([...plan.map(({ key }) => key), ...specs.map(({ id }) => id)]);
  let next = 0;
  return specs.map((spec) => {
    if (spec.id) return spec;
    while (taken.has(defaultTaskKey(next))) next++;
    return { ...spec, id: defaultTaskKey(next++) };
  });
}

/** Adds planned tasks to those that a locked execution has, and gives the whole plan. */
export async function extendPlan(tx: Tx, execution: Execution, plan: Task[], specs: TaskSpec[]) {
  if (plan.length === 0) return insertAt(tx, execution, "auto", specs, 0);
  const earlier = plan.filter((task) => !isWantedLast(task));
  await shift(tx, plan.filter(isWantedLast), specs.length);
  await insertAt(tx, execution, "auto", withFreeKeys(plan, specs), after(earlier));
  return readPlan(tx, execution.id);
}

/** Makes tasks of a robot's fixed plan, when its run starts or is first changed, whichever is sooner. */
export async function layFixedPlan(tx: Tx, execution: Execution): Promise<Task[] | undefined> {
  const specs = execution.settings.robot?.robot_config.plan;
  return specs && execution.revision === 0 ? extendPlan(tx, execution, [], specs) : undefined;
}

/** Adds a person's task before or after those that are pending. */
export async function addTask(tx: Tx, execution: Execution, plan: Task[], spec: TaskSpec, last: boolean) {
  const earlier = plan.filter((task) => !isWantedLast(task));
  const next = earlier.find(({ status }) => status === "pending")?.position ?? after(earlier);
  const position = last ? Math.max(after(plan), LAST) : next;
  await shift(
    tx,
    plan.filter((task) => task.position >= position),
    1,
  );
  const id = `added-${plan.length + 1}`;
  const named = plan.some(({ key }) => key === id) ? withFreeKeys(plan, [spec]) : [{ ...spec, id }];
  await insertAt(tx, execution, "human", named, position);
}

function report(tx: Tx, execution: Execution, change: ChangeOf<"task">, { id, key }: Task): void {
  const payload = { task_id: id, execution_id: execution.id, key };
  appendEvent(tx, {
    ...provenanceOf(execution),
    type: `task.${change}`,
    workspaceId: execution.workspace_id,
    payload,
  });
}

export async function rewriteTask(tx: Tx, execution: Execution, task: Task, spec: TaskSpec): Promise<void> {
  await tx.db
    .updateTable("tasks")
    .set({ spec: json(spec) })
    .where("id", "=", task.id)
    .execute();
  report(tx, execution, "updated", task);
}

export async function dropTasks(
  tx: Tx,
  execution: Execution,
  tasks: Task[],
  status: "skipped" | "cancelled",
) {
  for (const task of tasks) {
    await tx.db.updateTable("tasks").set({ status, ended_at: tx.now }).where("id", "=", task.id).execute();
    report(tx, execution, status, task);
  }
}
