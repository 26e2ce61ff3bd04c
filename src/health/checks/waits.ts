import { sql } from "kysely";
import { type Check, within } from "../check.ts";

const OF_RUN = sql`e.workspace_id, e.robot_id, e.subscription_id as private_to, e.id as execution_id`;

/** A call's key ends in its place in the model's reply, so the calls of one reply keep their order. */
const approvals: Check = (scope) => sql`
  select 'approval' as kind, ${OF_RUN}, a.id as item, a.tool as text, a.requested_at as since
  from approvals a join executions e on e.id = a.execution_id
  where a.status = 'pending' and ${within(scope, "a")}
  order by a.requested_at, e.id, length(a.call), a.call`;

const questions: Check = (scope) => sql`
  select 'question' as kind, ${OF_RUN}, q.id as item, q.text, q.asked_at as since
  from executions e join questions q on q.execution_id = e.id and q.answer is null
  where e.ended_at is null and e.status = 'waiting' and ${within(scope, "e")}`;

const stoppedRuns: Check = (scope) => sql`
  select case e.status when 'paused' then 'paused' else 'confirmation' end as kind, ${OF_RUN},
    e.id as item, e.name as text, coalesce(e.paused_at, e.created_at) as since, e.paused_at::text as occurrence,
    (select 'restored' from restored_runs where execution_id = e.id) as cause
  from executions e
  where e.ended_at is null and e.status in ('confirming', 'paused') and ${within(scope, "e")}`;

/** Runs that cannot go on until a person acts. */
export const waitChecks = [approvals, questions, stoppedRuns];
