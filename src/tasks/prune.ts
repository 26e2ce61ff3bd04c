import { sql } from "kysely";
import { oldRows } from "../db/pruning.ts";

/** A failed task stays while it blocks open ones that depend on it. */
export const pruneTasks = (before: Date) =>
  oldRows(
    "tasks",
    sql`execution_id is null and ended_at < ${before} and not exists (
      select from tasks next where next.dependencies <> '{}' and next.dependencies @> array[tasks.id] and next.ended_at is null)`,
  );

export const pruneMail = (before: Date) =>
  oldRows("messages", sql`execution_id is null and read_at < ${before}`);
