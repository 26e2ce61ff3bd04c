const reservation = `
  add column reserved_by text,
  add column reserved_steps int not null default 0,
  add column reserved_tokens bigint not null default 0,
  add column reserved_usd double precision not null default 0`;

export const safety = `
create table approvals (
  id text collate "C" primary key,
  workspace_id text not null,
  execution_id text collate "C" not null references executions on delete cascade,
  call text not null,
  fingerprint text not null,
  agent text,
  tool text not null,
  arguments text not null,
  findings text not null,
  status text not null default 'pending' check (status in ('pending', 'approved', 'denied', 'cancelled')),
  announced boolean not null default false,
  requested_at timestamptz not null,
  expires_at timestamptz not null,
  decided_at timestamptz,
  decided_by text,
  reason text,
  unique (execution_id, fingerprint, call),
  check ((status = 'pending') = (decided_at is null)),
  check (status != 'approved' or decided_by is not null)
);
create index approvals_of_workspace on approvals (workspace_id, requested_at);
create index approvals_to_expire on approvals (expires_at) where status = 'pending';

alter table executions ${reservation};
alter table tasks ${reservation};
`;
