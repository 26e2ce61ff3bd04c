export const access = `
create table sessions (
  hash text primary key,
  token_id text not null references tokens,
  expires_at timestamptz not null
);
create index sessions_of_token on sessions (token_id, expires_at);

alter table tokens
  add column folder text,
  add column superseded boolean not null default false;
update tokens set superseded = true where source != 'created' and revoked_at is not null;

create table robots_to_seal (robot_id bigint primary key references robots);
insert into robots_to_seal select id from robots where fields->'robot_config'->'integrations' is not null;

create table restored_runs (
  execution_id text collate "C" primary key references executions on delete cascade
);
`;
