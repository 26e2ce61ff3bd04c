import { sql } from "kysely";
import { oldRows } from "../db/pruning.ts";
import { PAUSED } from "./pauses.ts";

/** The notice of a pause says nothing that its subscription does not. */
const IS_UNSENT = sql`(status in ('pending', 'held') or status = 'failed' and content->>'cause' is distinct from ${PAUSED})`;

/** Whether a row of `executions` has a result that is still to be sent. */
export const HAS_UNSENT = sql`exists (select from deliveries where execution_id = executions.id and ${IS_UNSENT})`;

export const pruneDeliveries = (before: Date) =>
  oldRows("deliveries", sql`created_at < ${before} and not ${IS_UNSENT}`);
