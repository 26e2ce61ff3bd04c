export const waits = `
create table waits (
  id text collate "C" primary key,
  workspace_id text not null,
  execution_id text collate "C" not null references executions on delete cascade,
  owner_task_id bigint references tasks on delete cascade,
  owner_try int not null default 0,
  call text not null,
  kind text not null,
  matches text not null default '',
  request jsonb not null,
  status text not null default 'pending' check (status in ('pending', 'approved', 'denied', 'answered', 'cancelled')),
  announced boolean not null default false,
  created_at timestamptz not null,
  deadline timestamptz,
  settled_at timestamptz,
  settled_by text,
  note text,
  unique (execution_id, matches, call),
  check ((status = 'pending') = (settled_at is null)),
  check (status != 'approved' or settled_by is not null)
);
create index waits_open on waits (deadline) where status = 'pending';
create index waits_of_workspace on waits (workspace_id, created_at desc);
create index waits_of_task on waits (owner_task_id) where owner_task_id is not null;

insert into waits
select id, workspace_id, execution_id, (select id from tasks where id = substring(call from '^#([0-9]+)/')::bigint),
       coalesce(substring(call from '^#[0-9]+/([0-9]+):')::int, 0), execution_id || '/' || call, 'approval', fingerprint,
       jsonb_build_object('agent', agent, 'tool', tool, 'arguments', arguments, 'findings', findings, 'approvers', approvers),
       status, announced, requested_at, expires_at, decided_at, decided_by, reason
from approvals;

insert into waits
select q.id, workspace_id, execution_id, null, 0, execution_id || '/' || call, 'question', '',
       jsonb_build_object('text', text, 'task_id', task_id),
       case when answer is not null then 'answered' when ended_at is null then 'pending' else 'cancelled' end,
       true, asked_at, null, case when answer is not null then asked_at else ended_at end, null, answer
from questions q join executions e on e.id = execution_id;

drop table approvals, questions;

-- Each kind of wait, with its request spelt out.
create view approvals as
select id, workspace_id, execution_id, call, matches as fingerprint, request->>'agent' as agent, request->>'tool' as tool,
       request->>'arguments' as arguments, request->>'findings' as findings, request->'approvers' as approvers, status,
       created_at as requested_at, deadline as expires_at, settled_at as decided_at, settled_by as decided_by, note as reason
from waits where kind = 'approval';

create view questions as
select id, execution_id, call, (request->>'task_id')::bigint as task_id, request->>'text' as text, status,
       note as answer, created_at as asked_at
from waits where kind = 'question';
`;
