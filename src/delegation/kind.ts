import { wake } from "../db/jobs/leases.ts";
import { provenanceOf } from "../runs/store.ts";
import type { TaskKind } from "../runs/worker/kinds.ts";
import { finishTask } from "../tasks/board/edit.ts";
import { getTask } from "../tasks/board/read.ts";
import { closeTask } from "../tasks/transitions.ts";
import { isTopmost, teamOf } from "./dispatch.ts";
import { doTask } from "./duties.ts";

/** A member's task, whose end may free others on its board. */
const boardWork: TaskKind = {
  work: doTask,
  async end(tx, execution, task, ending) {
    const caller = { team: await teamOf(tx, task), within: task, provenance: provenanceOf(execution) };
    await finishTask(tx, caller, await getTask(tx, caller, task.id), ending);
  },
};

const supervision: TaskKind = {
  work: doTask,
  async end(tx, execution, task, ending) {
    await closeTask(tx, task, ending, provenanceOf(execution));
    if (isTopmost(task)) await wake(tx, "executions", execution.id, execution.priority);
  },
};

export const delegatedTasks = { direct: supervision, lead: supervision, work: boardWork };
