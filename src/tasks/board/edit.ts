import type { Insertable } from "kysely";
import { z } from "zod";
import type { Tx } from "../../db/core.ts";
import { json, type Tables } from "../../db/database.ts";
import { conflict, forbidden } from "../../lib/errors.ts";
import { managesTasks } from "../../teams/roles.ts";
import { Id, TaskOutline } from "../../teams/schema.ts";
import type { Caller } from "../caller.ts";
import { TaskSpec } from "../schema.ts";
import { type Provenance, reportTask, type Task } from "../store.ts";
import { changeTask, closeTask, nudge, nudgeWaiters, type TaskEnding } from "../transitions.ts";
import { suggestIfBacklogged } from "./backlog.ts";
import { clearBlockedWarnings, requireNoCycle, requireOnBoard } from "./dependencies.ts";
import { BoardStatus, type BoardTask, boardStatus, getTask, MAX_TASKS } from "./read.ts";

/** How many times work may be handed down below whoever leads the team. */
const MAX_DELEGATION_DEPTH = 5;

export const NewTask = TaskOutline.extend({
  dependencies: z.array(Id).max(200).optional().describe("The ids of tasks that must be completed first."),
});
export type NewTask = z.infer<typeof NewTask>;

export const TaskChanges = NewTask.partial().extend({
  status: BoardStatus.optional(),
  result: z.string().max(500_000).optional(),
});
export type TaskChanges = z.infer<typeof TaskChanges>;

type TaskColumns = Insertable<Tables["tasks"]>;

/** Stores a task that is in no plan. */
export async function insertTask(
  tx: Tx,
  { description, ...fields }: Partial<TaskColumns> & Pick<TaskColumns, "workspace_id"> & TaskOutline,
  provenance: Provenance,
): Promise<Task> {
  // A team's brief may be longer than any description that a person can give.
  const spec = json({ ...TaskSpec.parse({ executor_type: "assistant", executor_id: "" }), description });
  const task = await tx.db
    .insertInto("tasks")
    .values({ source: "auto", spec, created_at: tx.now, ...fields })
    .returningAll()
    .executeTakeFirstOrThrow();
  return reportTask(tx, "created", task, provenance);
}

/** The columns that make a task a part of `parent`, and so of its execution. */
export function partOf(parent: Task) {
  if (parent.depth >= MAX_DELEGATION_DEPTH) {
    throw conflict({
      code: "delegation_too_deep",
      message: `Your task has been handed down ${MAX_DELEGATION_DEPTH} times already, which is the limit.`,
      fix: "Do the work yourself.",
    });
  }
  const { workspace_id, execution_id, id, depth, roster, visibility } = parent;
  return { workspace_id, execution_id, parent_id: id, depth: depth + 1, roster, visibility };
}

async function requireRoom(tx: Tx, { team }: Caller): Promise<void> {
  const { open } = await tx.db
    .selectFrom("tasks")
    .select((eb) => eb.fn.countAll<number>().as("open"))
    .where("team_id", "=", team.id)
    .where("ended_at", "is", null)
    .executeTakeFirstOrThrow();
  if (open < MAX_TASKS) return;
  const message = `The team has ${MAX_TASKS} open tasks, which is the limit.`;
  throw conflict({ code: "board_full", message, fix: "Finish or cancel some." });
}

export async function createTask(tx: Tx, caller: Caller, given: NewTask): Promise<Task> {
  const { team, member, within } = caller;
  const { title, description, priority } = given;
  const dependencies = [...new Set(given.dependencies)];
  await requireRoom(tx, caller);
  await requireOnBoard(tx, caller, dependencies);
  if (within) await requireNoCycle(tx, within.id, dependencies);
  const place = { workspace_id: team.workspace_id, team_id: team.id, ...(within && partOf(within)) };
  const source = member || within ? "auto" : "human";
  return insertTask(tx, { ...place, title, description, priority, dependencies, source }, caller.provenance);
}

/** Ends an open task of a locked team, with all that follows on its board. */
export async function finishTask(tx: Tx, caller: Caller, task: BoardTask, ending: TaskEnding): Promise<void> {
  await closeTask(tx, task, ending, caller.provenance);
  if (ending.status !== "completed") return;
  await clearBlockedWarnings(tx, task.blocks);
  await suggestIfBacklogged(tx, caller, task);
}

function requireSayOver({ member }: Caller, task: BoardTask): void {
  if (!member || member.id === task.owner_id || managesTasks(member.role)) return;
  throw forbidden({
    code: "not_the_owner",
    message: `${member.name} has the role "${member.role}" and does not own task ${task.id}, so may not set its status or result with update-task.`,
    fix: "Only its owner, the leader or a task-manager may.",
  });
}

function endingFor(task: BoardTask, status: BoardStatus): TaskEnding {
  const from = boardStatus(task.status);
  const isEnd = status !== "pending" && status !== "in_progress";
  if (isEnd && (from === "in_progress" || (from === "pending" && status === "cancelled"))) return { status };
  throw conflict({
    code: "illegal_transition",
    message: `Task ${task.id} is ${from}, and cannot become ${status}.`,
    fix: from === "pending" ? "Claim or assign it first." : undefined,
  });
}

export async function updateTask(tx: Tx, caller: Caller, id: number, changes: TaskChanges): Promise<void> {
  const task = await getTask(tx, caller, id);
  const { title, description = task.spec.description, priority, result } = changes;
  // Naming the status that an open task has is no move. An ended one takes none.
  const status = !task.ended_at && changes.status === boardStatus(task.status) ? undefined : changes.status;
  if (status || result !== undefined) requireSayOver(caller, task);
  const ending = status && endingFor(task, status);
  if (task.ended_at && result !== undefined) {
    const message = `Task ${id} is ${boardStatus(task.status)}, so its result cannot change.`;
    throw conflict({ code: "task_has_ended", message, fix: "Create another task for further work." });
  }
  const dependencies = changes.dependencies && [...new Set(changes.dependencies)];
  await requireOnBoard(tx, caller, dependencies ?? []);
  await requireNoCycle(tx, id, dependencies ?? []);

  if (!ending || [title, changes.description, priority, dependencies].some((each) => each !== undefined)) {
    const spec = json({ ...task.spec, description });
    await changeTask(
      tx,
      id,
      "updated",
      { title, spec, priority, dependencies, output: result },
      caller.provenance,
    );
  }
  if (dependencies) {
    await clearBlockedWarnings(tx, [id]);
    await nudgeWaiters(tx, [task]);
  }
  if (ending) await finishTask(tx, caller, task, { ...ending, output: result });
}

export async function deleteTask(tx: Tx, caller: Caller, id: number): Promise<void> {
  const task = await getTask(tx, caller, id);
  if (task.blocks.length > 0) {
    const message = `Task ${id} cannot be deleted: ${task.blocks.join(", ")} depend on it.`;
    throw conflict({ code: "task_has_dependants", message, fix: "Change their dependencies first." });
  }
  if (task.execution_id && task.tries > 0) {
    const message = `Task ${id} is part of the record of run ${task.execution_id}.`;
    throw conflict({ code: "task_has_run", message, fix: task.ended_at ? undefined : "Cancel it instead." });
  }
  await tx.db.deleteFrom("tasks").where("id", "=", id).execute();
  reportTask(tx, "deleted", task, caller.provenance);
  await nudge(tx, [task.parent_id]);
}
