import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import type { Engine } from "../../runs/worker/run.ts";
import { describeTask, TaskStatus } from "../../tasks/schema.ts";
import type { Task } from "../../tasks/store.ts";
import { readTaskTree } from "../../tasks/tree.ts";
import { resumableStream } from "../http/resumable.ts";
import { json, listOf, problems, router } from "../http/routing.ts";
import { eventStream } from "../http/sse.ts";
import { Time, timeOrAbsent } from "../http/time.ts";
import { executionIn, IN_WORKSPACE } from "./scopes.ts";
import { StepEvent, streamSteps } from "./steps-stream.ts";

export const TreeTaskView = z
  .object({
    id: z.int(),
    parent_id: z.int().nullable(),
    key: z.string().nullable().describe("Its id in the plan. A delegated task has none."),
    title: z.string(),
    executor: z.string(),
    status: TaskStatus,
    quiet: z.boolean().describe("It had nothing to report."),
    error: z.string().nullable(),
    start_time: Time.optional(),
    end_time: Time.optional(),
  })
  .meta({ id: "TreeTask" });

export const treeTaskView = (task: Task & { owner: string | null }): z.infer<typeof TreeTaskView> => ({
  id: task.id,
  parent_id: task.parent_id,
  key: task.key,
  title: task.title ?? describeTask(task.spec),
  executor: task.owner ?? task.spec.executor_id,
  status: task.status,
  quiet: task.quiet,
  error: task.error,
  start_time: timeOrAbsent(task.started_at),
  end_time: timeOrAbsent(task.ended_at),
});

const tasks = createRoute({
  method: "get",
  path: "/executions/{exec_id}/tasks",
  operationId: "listExecutionTasks",
  summary: "List an execution's tasks, the delegated ones too",
  request: { params: IN_WORKSPACE.executionParams },
  responses: { 200: json(listOf(TreeTaskView), "Those of one parent are in order"), ...problems(404) },
});

const steps = createRoute({
  method: "get",
  path: "/executions/{exec_id}/steps",
  operationId: "streamSteps",
  summary: "Follow an execution's transcript as it is written",
  request: { params: IN_WORKSPACE.executionParams },
  responses: { 200: eventStream("It stays open, and replays nothing", StepEvent), ...problems(404, 429) },
});

export const runTaskRoutes = (core: Engine) =>
  router()
    .openapi(tasks, async (c) => {
      const tree = await readTaskTree(core, (await executionIn(core, c)).id);
      return c.json({ data: tree.map(treeTaskView) }, 200);
    })
    .openapi(steps, async (c) => {
      const { id } = await executionIn(core, c);
      return resumableStream<z.infer<typeof StepEvent>>(core, c, (reader) => streamSteps(core, id, reader));
    });
