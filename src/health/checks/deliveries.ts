import { sql } from "kysely";
import { ago, type Check, within } from "../check.ts";

const UNREACHABLE_AFTER = "5m";

const pausedSubscriptions: Check = (scope) => sql`
  select 'held' as kind, workspace_id, robot_id, id as subscription_id, case when personal then id end as private_to,
    coalesce(channel, platform) as name, pause_reason as cause, paused_at as since, paused_at::text as occurrence,
    (select count(*) from deliveries where subscription_id = s.id and status = 'held' and kind = 'result') as count
  from subscriptions s
  where status = 'paused' and deleted_at is null and ${within(scope, "s")}`;

/** A chat's queue of answers serves every robot, so there it is the run that says whose a delivery is. */
const DELIVERIES = sql`(
  select d.*, s.robot_id is null and s.purpose = 'results' as for_notices,
    s.status = 'active' and s.deleted_at is null as in_use, coalesce(s.channel, s.platform) as name,
    case s.purpose when 'replies' then e.robot_id else s.robot_id end as robot_id,
    case when s.personal then s.id else e.subscription_id end as private_to
  from deliveries d join subscriptions s on s.id = d.subscription_id left join executions e on e.id = d.execution_id
  where d.status in ('pending', 'failed')
) d`;
const DESTINATION = sql`workspace_id, robot_id, private_to, subscription_id, name`;

const newest = (column: string) => sql`(array_agg(${sql.ref(column)} order by number desc))[1]`;

/** A notice that is given up raises no notice, so a notices target that refuses them all shows only here. */
const failingDestinations: Check = (scope) => sql`
  select 'unreachable' as kind, ${DESTINATION}, ${newest("last_error")} as text,
    min(coalesce(failing_since, created_at)) as since, min(number)::text as occurrence,
    bool_or(retry_at <= ${scope.now}) as retrying
  from ${DELIVERIES}
  where in_use and ${within(scope, "d")}
    and case status when 'pending' then failing_since is not null else for_notices end
    and not exists (
      select from deliveries where subscription_id = d.subscription_id and status = 'sent'
        and number > d.number and d.status = 'failed')
  group by ${DESTINATION}
  having min(coalesce(failing_since, created_at)) <= ${ago(scope, UNREACHABLE_AFTER)}`;

const failedResults: Check = (scope) => sql`
  select 'undelivered' as kind, ${DESTINATION}, count(*) as count, ${newest("last_error")} as text,
    ${newest("id")} as delivery_id, ${newest("execution_id")} as execution_id,
    min(created_at) as since, max(created_at) as at, concat_ws(' ', max(number), sum(attempts), count(*)) as occurrence
  from ${DELIVERIES}
  where status = 'failed' and kind = 'result' and ${within(scope, "d")}
  group by ${DESTINATION}`;

/** Results that are made but do not arrive. */
export const deliveryChecks = [pausedSubscriptions, failingDestinations, failedResults];
