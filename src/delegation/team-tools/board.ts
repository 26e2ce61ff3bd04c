import { z } from "zod";
import type { Tx } from "../../db/core.ts";
import { createTask, deleteTask, NewTask, TaskChanges, updateTask } from "../../tasks/board/edit.ts";
import { BoardStatus, getTask, listTasks, MAX_TASKS, TaskView, taskView } from "../../tasks/board/read.ts";
import { assignTask, claimTask } from "../../tasks/board/taking.ts";
import type { Caller } from "../../tasks/caller.ts";
import { AgentRef } from "../../teams/team.ts";
import { actingMember, Count, DONE, Done, listed, listOf, teamTool } from "./definition.ts";

const show = async (tx: Tx, caller: Caller, { id }: { id: number }) =>
  taskView(await getTask(tx, caller, id));

export const boardTools = [
  teamTool({
    name: "create-task",
    description: "Puts a task on the team's board.",
    effect: "neither",
    input: NewTask.shape,
    output: TaskView,
    run: async (tx, caller, task) => show(tx, caller, await createTask(tx, caller, task)),
  }),
  teamTool({
    name: "get-tasks",
    description: "Lists the board's tasks with their results, or gives one by its id.",
    effect: "read-only",
    input: { taskId: Count.optional(), status: BoardStatus.optional(), owner: AgentRef.optional() },
    output: z.union([listOf(TaskView), TaskView]),
    run: async (tx, caller, { taskId, ...filter }) =>
      taskId === undefined
        ? listed((await listTasks(tx, caller, filter)).map(taskView), MAX_TASKS)
        : show(tx, caller, { id: taskId }),
  }),
  teamTool({
    name: "claim-task",
    description: 'Takes a pending task for yourself. The id "next" takes the first that is not blocked.',
    effect: "neither",
    input: { taskId: z.union([Count, z.literal("next")], { error: 'Give a task\'s id, or "next".' }) },
    output: TaskView,
    run: async (tx, caller, { taskId }) =>
      show(tx, caller, await claimTask(tx, caller, actingMember(caller), taskId)),
  }),
  teamTool({
    name: "assign-task",
    description: "Gives a pending task to a member, who starts on it once its dependencies are completed.",
    effect: "neither",
    input: { taskId: Count, agentId: AgentRef.describe("The member's name or id.") },
    output: TaskView,
    run: async (tx, caller, { taskId, agentId }) =>
      show(tx, caller, await assignTask(tx, caller, taskId, agentId)),
  }),
  teamTool({
    name: "update-task",
    description: "Changes a task, or ends it as completed, failed or cancelled.",
    effect: "neither",
    input: { taskId: Count, ...TaskChanges.shape },
    output: TaskView,
    async run(tx, caller, { taskId, ...changes }) {
      await updateTask(tx, caller, taskId, changes);
      return show(tx, caller, { id: taskId });
    },
  }),
  teamTool({
    name: "delete-task",
    description: "Removes a task that no other depends on.",
    effect: "neither",
    leaderOnly: true,
    input: { taskId: Count },
    output: Done,
    run: (tx, caller, { taskId }) => deleteTask(tx, caller, taskId).then(() => DONE),
  }),
];
