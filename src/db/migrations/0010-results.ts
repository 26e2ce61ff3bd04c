export const results = `
alter table tasks
  add column quiet boolean not null default false,
  add column gaps jsonb not null default '[]',
  add column held_outside boolean not null default false;

update tasks set quiet = true
where status = 'completed' and key is not null and output = 'Nothing to report.'
  and execution_id in (select id from executions where quiet);
update executions set quiet = false where quiet and ended_at is null;

alter table executions add column audience text;
update executions set audience = 'clock' where kind = 'robot' and trigger_type = 'clock';
create index executions_for_audience
  on executions (robot_id, coalesce(subscription_id, ''), audience, quiet, created_at desc, id desc)
  where status = 'completed' and mode = 'standard' and audience is not null;

drop index executions_past;
create index executions_past on executions (robot_id, coalesce(subscription_id, ''), quiet, created_at desc, id desc)
  where status = 'completed' and mode = 'standard';

alter table approvals add column approvers text[] not null default '{}';

-- A member may have named these. They are kept for an admin to look at, and decide nothing.
update robots
set fields = jsonb_set(fields #- '{robot_config,approvals,by}', '{robot_config,approvals,unconfirmed_by}',
                       fields #> '{robot_config,approvals,by}')
where not managed and fields #> '{robot_config,approvals,by}' <> '[]' and not exists (
  select from memberships
  where user_id = created_by and memberships.workspace_id = robots.workspace_id and role = 'admin');

alter table memories add column audience text;
update memories set audience = executions.audience from executions where executions.id = execution_id;
`;
