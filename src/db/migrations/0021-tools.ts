export const tools = `
alter table catalogs add column operations jsonb not null default '{}';

create table counted_calls (
  execution_id text collate "C" not null references executions on delete cascade,
  counter text not null,
  call text not null,
  primary key (execution_id, counter, call)
);
`;
