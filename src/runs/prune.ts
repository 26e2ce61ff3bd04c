import { type RawBuilder, sql } from "kysely";
import { oldRows, type Pruning } from "../db/pruning.ts";

/** A run takes many rows with it. */
const RUNS_A_BATCH = 500;

export const pruneTranscripts = (before: Date): Pruning => sql`
  delete from transcript_entries where execution_id in (
    select id from executions
    where ended_at < ${before} and exists (select from transcript_entries where execution_id = executions.id)
    limit ${RUNS_A_BATCH})
  returning 1`;

export const pruneFiles = (before: Date): Pruning => sql`
  delete from run_files where execution_id in (
    select execution_id from run_files join executions on id = execution_id where ended_at < ${before}
    limit ${RUNS_A_BATCH})
  returning 1`;

export const pruneRuns = (before: Date, isNeeded: RawBuilder<unknown>) =>
  oldRows("executions", sql`ended_at < ${before} and not ${isNeeded}`, RUNS_A_BATCH);
