export const control = `
alter table executions
  add column revision int not null default 0,
  add column plan_at timestamptz,
  add column host_of bigint references robots,
  add column search text generated always as (lower(
    left(coalesce(name, input->>'event_type', ''), 150) || ' ' ||
    left(coalesce(outputs->'report'->>'summary', error, ''), 300))) stored;

-- Listing, counting and searching read these alone, never the wide rows.
-- They ascend and are read backwards, since pages that grow at their start stay half empty.
drop index executions_of_robot, executions_of_workspace;
create index executions_of_robot on executions (robot_id, created_at, id)
  include (status, trigger_type, quiet, subscription_id, search);
create index executions_of_workspace on executions (workspace_id, created_at, id)
  include (kind, status, trigger_type, subscription_id, search);
create index executions_by_start on executions (workspace_id, started_at desc) where started_at is not null;
create index executions_by_end on executions (workspace_id, status, ended_at desc) where ended_at is not null;
create index executions_planned on executions (plan_at) where plan_at is not null;
create index executions_of_host on executions (host_of, created_at) where host_of is not null;

create table questions (
  execution_id text collate "C" not null references executions on delete cascade,
  call text not null,
  task_id bigint references tasks on delete cascade,
  text text not null,
  answer text,
  asked_at timestamptz not null,
  primary key (execution_id, call)
);

create table attachments (
  id text collate "C" primary key,
  workspace_id text not null,
  execution_id text collate "C" not null references executions on delete cascade,
  title text not null,
  description text,
  content_type text not null,
  content bytea not null,
  unique (execution_id, title)
);

create table host_conversations (
  id text primary key,
  robot_id bigint not null references robots,
  user_id text not null references users,
  execution_id text collate "C" unique references executions on delete cascade,
  messages jsonb not null,
  turn_id text collate "C",
  expires_at timestamptz not null
);
create index host_conversations_of_user on host_conversations (user_id);
create index host_conversations_to_expire on host_conversations (expires_at);

alter table receipts add column dedupe_key text;
create index receipts_by_dedupe_key on receipts (robot_id, dedupe_key, due_at) where dedupe_key is not null;
`;
