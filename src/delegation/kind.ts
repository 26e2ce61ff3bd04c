import { wake } from "../db/jobs/leases.ts";
import { provenanceOf } from "../runs/store.ts";
import type { TaskKind } from "../runs/worker/kinds.ts";
import { finishTask } from "../tasks/board/edit.ts";
import { getTask } from "../tasks/board/read.ts";
import { closeTask } from "../tasks/transitions.ts";
import { isTopmost, teamOf } from "./dispatch.ts";
import { doTask } from "./duties.ts";

export const delegatedTasks: TaskKind = {
  work: doTask,
  async end(tx, execution, task, ending) {
    const provenance = provenanceOf(execution);
    if (task.duty === "work") {
      const caller = { team: await teamOf(tx, task), within: task, provenance };
      return finishTask(tx, caller, await getTask(tx, caller, task.id), ending);
    }
    await closeTask(tx, task, ending, provenance);
    if (isTopmost(task)) await wake(tx, "executions", execution.id, execution.priority);
  },
};
