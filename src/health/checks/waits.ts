import { sql } from "kysely";
import { ago, type Check, within } from "../check.ts";

const UNTOUCHED_AFTER = "1h";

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

/** A run needs its teams' open tasks, and all that they depend on, even if that belongs to no run. */
const outsideMembers: Check = (scope) => sql`
  with recursive needed (run, id) as (
    select e.id, tasks.id from executions e join tasks on tasks.execution_id = e.id
    where e.ended_at is null and tasks.ended_at is null and team_id is not null and ${within(scope, "e")}
    union
    select run, unnest(dependencies) from needed join tasks using (id) where ended_at is null
  )
  select 'outside_member' as kind, ${OF_RUN}, e.id || ' ' || t.id as item, team.name,
    format('Task %s (%s) is with %s.', t.id, t.title, agents.name) as text, since, since::text as occurrence
  from needed join executions e on e.id = run join tasks t on t.id = needed.id join nodes team on team.id = t.team_id
    left join agent_bound on agent_bound.id = t.owner_id left join agents on agents.id = agent_bound.agent_id,
    greatest(e.started_at, t.created_at, t.updated_at) as since
  where t.status = 'in_progress' and (t.held_outside or t.execution_id is null)
    and since <= ${ago(scope, UNTOUCHED_AFTER)}`;

/** Runs that cannot go on until a person, or an agent elsewhere, acts. */
export const waitChecks = [approvals, questions, stoppedRuns, outsideMembers];
