export const mail = `
create table messages (
  id bigint generated always as identity primary key,
  workspace_id text not null,
  execution_id text collate "C" references executions on delete cascade,
  team_id bigint,
  agent_id bigint references agents,
  sender text not null,
  type text not null,
  body text not null,
  created_at timestamptz not null,
  read_at timestamptz
);
create index messages_of_execution on messages (execution_id) where execution_id is not null;

alter table executions add column mail int not null default 0;
`;
