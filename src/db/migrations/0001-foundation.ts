// What a row needs to be worked on by one job at a time; see leases.ts.
const lease = `
  job_id uuid,
  attempt int not null default -1,
  resumes int not null default 0,
  wake_at timestamptz`;

export const foundation = `
create table vault (id int primary key check (id = 1), data_key text not null);

create table workspaces (id text primary key);
insert into workspaces values ('default');

create table users (id text primary key, name text not null unique);

create table memberships (
  user_id text not null references users,
  workspace_id text not null references workspaces,
  role text not null check (role in ('admin', 'member')),
  primary key (user_id, workspace_id)
);
insert into users values ('usr_admin', 'admin');
insert into memberships values ('usr_admin', 'default', 'admin');

create table tokens (
  id text primary key,
  hash text not null unique,
  user_id text not null,
  workspace_id text not null,
  source text not null check (source in ('environment', 'data_folder', 'created')),
  created_at timestamptz not null,
  revoked_at timestamptz,
  foreign key (user_id, workspace_id) references memberships
);

-- No foreign keys: every transaction writes here, and would share a lock on the workspace's row.
create table events (
  id bigint generated always as identity primary key,
  seq bigint,
  event_id uuid not null unique,
  event_type text not null,
  workspace_id text not null,
  envelope jsonb not null,
  created_at timestamptz not null
);
create unique index events_in_order on events (seq) where seq is not null;
create index events_unstamped on events (id) where seq is null;
create sequence event_seq;

-- One stamper at a time, each committing before the next begins, so seq becomes visible in order.
create function stamp_events(batch int) returns int language plpgsql as $$
declare stamped int;
begin
  perform pg_advisory_xact_lock(hashtext('watchbill.sequencer'));
  with waiting as materialized (select id from events where seq is null order by id limit batch),
       numbered as materialized (select id, nextval('event_seq') as seq from waiting)
  update events set seq = numbered.seq from numbered where events.id = numbered.id;
  get diagnostics stamped = row_count;
  return stamped;
end $$;

create table catalogs (
  id bigint generated always as identity primary key,
  definitions jsonb not null,
  directory text not null,
  applied boolean not null,
  created_at timestamptz not null
);

create table config_file (id int primary key check (id = 1), sealed_text text not null);

create table agents (
  id bigint generated always as identity primary key,
  workspace_id text not null references workspaces,
  name text not null,
  spec jsonb not null,
  managed boolean not null,
  version int not null default 1,
  created_at timestamptz not null,
  updated_at timestamptz not null,
  deleted_at timestamptz
);
create unique index agents_by_name on agents (workspace_id, name) where deleted_at is null;

create table robots (
  id bigint generated always as identity primary key,
  member_id text not null,
  workspace_id text not null references workspaces,
  created_by text not null references users,
  fields jsonb not null,
  managed boolean not null,
  created_at timestamptz not null,
  updated_at timestamptz not null,
  deleted_at timestamptz
);
create unique index robots_by_member_id on robots (member_id) where deleted_at is null;

create table channels (
  name text primary key,
  platform text not null,
  settings jsonb not null,
  deleted_at timestamptz
);

create table conversations (
  key text primary key,
  workspace_id text not null references workspaces,
  title text
);

-- The only place that holds physical ids. app is the outbound channel, or '' for a robot's own target.
create table addresses (
  conversation_key text not null references conversations,
  app text not null,
  address jsonb not null,
  primary key (conversation_key, app)
);

create table subscriptions (
  id text primary key,
  workspace_id text not null references workspaces,
  robot_id bigint references robots, -- null for the workspace's notices target
  robot text,
  channel text references channels,
  platform text not null,
  conversation_key text not null references conversations,
  owner_user_id text not null references users,
  declared_as text, -- a digest of the config entry that made it, if one did
  status text not null default 'active' check (status in ('active', 'paused')),
  pause_reason text,
  paused_at timestamptz,
  created_at timestamptz not null,
  deleted_at timestamptz,
  ${lease},
  check ((status = 'paused') = (pause_reason is not null))
);
create index subscriptions_of_robot on subscriptions (robot_id) where deleted_at is null;
create index subscriptions_to_wake on subscriptions (wake_at) where wake_at is not null;

create table executions (
  id text collate "C" primary key,
  workspace_id text not null,
  kind text not null,
  robot_id bigint references robots,
  robot text,
  subscription_id text references subscriptions,
  catalog_id bigint references catalogs,
  trigger_type text not null check (trigger_type in ('clock', 'human', 'event')),
  mode text not null check (mode in ('standard', 'dryrun', 'preview')),
  status text not null check (status in
    ('confirming', 'pending', 'running', 'paused', 'waiting', 'completed', 'failed', 'cancelled')),
  queued boolean not null default false,
  priority int not null,
  phase text not null,
  name text,
  locale text not null,
  input jsonb not null,
  settings jsonb not null,
  outputs jsonb not null default '{}',
  progress jsonb,
  quiet boolean not null default false,
  error text,
  error_cause text,
  causes uuid[] not null,
  budget jsonb not null,
  input_tokens bigint not null default 0,
  output_tokens bigint not null default 0,
  usd double precision not null default 0,
  steps int not null default 0,
  ran_ms bigint not null default 0,
  created_at timestamptz not null,
  started_at timestamptz,
  ended_at timestamptz,
  ${lease},
  check ((status in ('completed', 'failed', 'cancelled')) = (ended_at is not null)),
  check (ended_at is null or job_id is null)
) with (fillfactor = 70);
create index executions_of_robot on executions (robot_id, created_at desc, id desc);
create index executions_of_workspace on executions (workspace_id, created_at desc, id desc);
create index executions_open on executions (robot_id) where ended_at is null;
create index executions_reported on executions (robot_id, created_at desc, id desc)
  where status = 'completed' and not quiet;
create index executions_to_wake on executions (wake_at) where wake_at is not null;

create table tasks (
  id bigint generated always as identity primary key,
  workspace_id text not null,
  execution_id text collate "C" references executions on delete cascade,
  parent_id bigint references tasks on delete cascade,
  key text,
  position int not null default 0,
  source text not null check (source in ('auto', 'human', 'event')),
  spec jsonb not null,
  status text not null default 'pending' check (status in
    ('pending', 'in_progress', 'waiting', 'completed', 'failed', 'skipped', 'cancelled')),
  tries int not null default 0,
  output text,
  error text,
  error_cause text,
  validation jsonb,
  created_at timestamptz not null,
  started_at timestamptz,
  ended_at timestamptz,
  unique (execution_id, key),
  check ((status in ('completed', 'failed', 'skipped', 'cancelled')) = (ended_at is not null))
);
create index tasks_of_parent on tasks (parent_id) where parent_id is not null;

create table transcript_entries (
  id bigint generated always as identity,
  execution_id text collate "C" not null references executions on delete cascade,
  transcript text collate "C" not null,
  position int not null,
  task_id bigint,
  agent text,
  entry jsonb not null,
  created_at timestamptz not null,
  primary key (execution_id, transcript, position)
);

create table deliveries (
  id text collate "C" primary key,
  number bigint generated always as identity,
  workspace_id text not null,
  subscription_id text not null references subscriptions,
  execution_id text collate "C",
  kind text not null check (kind in ('result', 'notice')),
  content jsonb not null,
  causes uuid[] not null,
  status text not null check (status in ('pending', 'sent', 'held', 'failed', 'cancelled')),
  attempts int not null default 0,
  last_error text,
  failing_since timestamptz,
  retry_at timestamptz,
  created_at timestamptz not null,
  sent_at timestamptz,
  check ((status = 'sent') = (sent_at is not null))
);
create unique index one_delivery_a_result on deliveries (execution_id, subscription_id) where kind = 'result';
create index deliveries_of_execution on deliveries (execution_id);
create index deliveries_of_subscription on deliveries (subscription_id, status, number);

create table notice_streaks (
  robot_id bigint not null references robots,
  cause text not null,
  since timestamptz not null,
  primary key (robot_id, cause)
);

create table schedules (
  id bigint generated always as identity primary key,
  robot_id bigint not null references robots,
  subscription_id text references subscriptions,
  clock jsonb not null,
  next_due_at timestamptz,
  dormant boolean not null default false,
  skips int not null default 0,
  failures int not null default 0,
  unique nulls not distinct (robot_id, subscription_id)
);
create index schedules_due on schedules (dormant, next_due_at);

create table receipts (
  id bigint generated always as identity primary key,
  robot_id bigint not null references robots,
  subscription_id text references subscriptions,
  trigger_type text not null check (trigger_type in ('clock', 'event')),
  key text not null,
  due_at timestamptz not null,
  outcome text not null check (outcome in ('ran', 'skipped', 'missed')),
  reason text,
  execution_id text collate "C",
  unique nulls not distinct (robot_id, key, subscription_id),
  check (outcome = 'ran' or reason is not null)
);
create index receipts_of_robot on receipts (robot_id, due_at desc, id desc);
create index receipts_of_execution on receipts (execution_id) where execution_id is not null;

create table memories (
  id bigint generated always as identity primary key,
  robot_id bigint not null references robots,
  subscription_id text references subscriptions,
  execution_id text collate "C" not null,
  type text not null,
  content text not null,
  tags text[] not null,
  created_at timestamptz not null
);
create index memories_of_robot on memories (robot_id, id desc);
`;
