import { z } from "zod";
import { Memory } from "../../robots/definition/schema.ts";
import { STRIP_LENGTH } from "../../robots/history/summaries.ts";
import { ExecutionStatus } from "../../runs/schema.ts";
import { describeTask, TaskStatus } from "../../tasks/schema.ts";
import type { Task } from "../../tasks/store.ts";
import { Time, timeOrAbsent } from "../http/time.ts";
import { ReceiptView } from "../triggers/receipt-view.ts";

export const StandingView = z
  .object({
    member_id: z.string(),
    usd: z.number().describe("Spent in this calendar month (UTC)."),
    receipts: z
      .array(z.object({ ...ReceiptView.shape, status: ExecutionStatus.nullable() }))
      .describe(`The latest ${STRIP_LENGTH}, oldest first, with the runs that people asked for.`),
  })
  .meta({ id: "Standing" });

export const MemoryView = Memory.extend({ id: z.int(), execution_id: z.string(), created_at: Time }).meta({
  id: "Memory",
});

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
