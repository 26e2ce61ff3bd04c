// What agents, nodes and topologies have in common.
const record = `
  id bigint generated always as identity primary key,
  workspace_id text not null references workspaces,
  name text not null,
  description text,
  status text not null default 'RUNNING',
  managed boolean not null default false,
  version int not null default 1,
  created_at timestamptz not null,
  updated_at timestamptz not null,
  deleted_at timestamptz`;

export const teams = `
create table node_types (
  id bigint generated always as identity primary key,
  workspace_id text references workspaces, -- null for those that every workspace has
  code text not null,
  name text not null,
  unique nulls not distinct (workspace_id, code)
);
insert into node_types (code, name) values ('SERVER', 'Server'), ('APPLICATION', 'Application'),
  ('DATABASE', 'Database'), ('API', 'API'), ('MIDDLEWARE', 'Middleware'), ('REPORT', 'Report');

create table nodes (
  ${record},
  node_type_id bigint not null default 2 references node_types,
  layer text,
  attributes text,
  coordination text not null default 'swarm' check (coordination in ('swarm', 'hierarchical')),
  roles jsonb not null default '[]',
  workflow jsonb,
  template_source text
);
create unique index nodes_by_name on nodes (workspace_id, name) where deleted_at is null;

create table topologies (${record});
create unique index topologies_by_name on topologies (workspace_id, name) where deleted_at is null;

create table topology_members (
  id bigint generated always as identity,
  topology_id bigint not null references topologies,
  node_id bigint not null references nodes,
  primary key (topology_id, node_id)
);
create index topologies_of_node on topology_members (node_id);

create table edges (
  id bigint generated always as identity primary key,
  topology_id bigint not null,
  source_id bigint not null,
  target_id bigint not null check (target_id <> source_id),
  type text not null,
  direction text not null,
  strength text not null,
  description text,
  created_at timestamptz not null,
  unique (topology_id, source_id, target_id, type),
  foreign key (topology_id, source_id) references topology_members on delete cascade,
  foreign key (topology_id, target_id) references topology_members on delete cascade
);

create table agent_bound (
  id bigint generated always as identity primary key,
  workspace_id text not null references workspaces,
  agent_id bigint not null references agents,
  entity_type text not null,
  entity_id bigint not null,
  hierarchy_level text not null
    check (hierarchy_level in ('GLOBAL_SUPERVISOR', 'TEAM_SUPERVISOR', 'TEAM_WORKER')),
  role text not null,
  managed boolean not null default false,
  last_seen_at timestamptz,
  created_at timestamptz not null,
  deleted boolean not null default false,
  check ((role = 'leader') = (hierarchy_level <> 'TEAM_WORKER'))
);
create unique index one_binding on agent_bound (agent_id, entity_type, entity_id) where not deleted;
create unique index one_supervisor on agent_bound (entity_type, entity_id)
  where not deleted and hierarchy_level <> 'TEAM_WORKER';
create index bindings_of_entity on agent_bound (entity_type, entity_id) where not deleted;

alter table tasks
  add column team_id bigint references nodes,
  add column title text,
  add column priority text not null default 'normal' check (priority in ('high', 'normal', 'low')),
  add column owner_id bigint references agent_bound,
  add column dependencies bigint[] not null default '{}',
  add column warning text,
  add column updated_at timestamptz,
  add column duty text check (duty in ('direct', 'lead', 'work')),
  add column depth int not null default 0,
  add column roster bigint[],
  add column chart jsonb,
  add column nudged boolean not null default false,
  add column polls_until timestamptz,
  add column ran_ms bigint not null default 0,
  add column job_id uuid,
  add column attempt int not null default -1,
  add column resumes int not null default 0,
  add column wake_at timestamptz,
  add check (job_id is null or (duty is not null and ended_at is null));
create index tasks_of_team on tasks (team_id, ended_at desc) where team_id is not null;
create index tasks_blocked_by on tasks using gin (dependencies) where dependencies <> '{}';
create index tasks_to_wake on tasks (wake_at) where wake_at is not null;

alter table executions add column spawned int not null default 0;

alter table messages add column addressed_to text, add foreign key (team_id) references nodes;
create index messages_of_inbox on messages (team_id, agent_id, id) where team_id is not null;

create table imported_rows (
  workspace_id text not null references workspaces,
  source text not null,
  source_table text not null,
  source_id text not null,
  target_id bigint not null,
  primary key (workspace_id, source, source_table, source_id)
);
`;
