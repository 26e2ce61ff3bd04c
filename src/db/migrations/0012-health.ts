export const health = `
alter table receipts add column cause text;
create index receipts_in_trouble on receipts (due_at)
  where outcome = 'missed' or (trigger_type = 'event' and cause is not null);

alter table executions add column paused_at timestamptz;

alter table questions
  add column id text generated always as ('qst_' || left(md5(execution_id || call), 12)) stored;

-- How each robot, or each subscriber's share of it, has fared: read backwards from the latest end.
create index executions_outcomes on executions (robot_id, coalesce(subscription_id, ''), status, ended_at, id)
  where mode = 'standard' and status in ('completed', 'failed');
create index executions_of_topologies on executions (ended_at) where kind = 'topology';
create index deliveries_unsent on deliveries (workspace_id) where status in ('pending', 'failed');

create table acknowledgements (
  concern_id text primary key,
  user_id text not null references users,
  acknowledged_at timestamptz not null
);

create table announcements (
  key text primary key,
  workspace_id text not null references workspaces,
  robot_id bigint references robots,
  private_to text references subscriptions,
  subscription_id text references subscriptions,
  subject text not null,
  summary text not null
);

create table config_refusal (
  id int primary key check (id = 1),
  since timestamptz not null
);

-- Refused events are now told by the health watcher, which would never clear these.
delete from notice_streaks where cause = 'event.dropped';
`;
