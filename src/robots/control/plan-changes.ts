import type { Tx } from "../../db/core.ts";
import { type Execution, provenanceOf } from "../../runs/store.ts";
import { shiftTasks } from "../../tasks/plan.ts";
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
  if (position > 0) await shiftTasks(tx, added, position);
  return added;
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
  await shiftTasks(tx, plan.filter(isWantedLast), specs.length);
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
  await shiftTasks(
    tx,
    plan.filter((task) => task.position >= position),
    1,
  );
  const id = `added-${plan.length + 1}`;
  const named = plan.some(({ key }) => key === id) ? withFreeKeys(plan, [spec]) : [{ ...spec, id }];
  await insertAt(tx, execution, "human", named, position);
}
