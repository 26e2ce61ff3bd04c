export const backbone = `
-- Null for Watchbill's own events, 'broker' for the bridge's, and otherwise a user's id.
alter table events add column publisher text;
alter table events drop constraint events_event_id_key;
alter table events add unique (event_id, workspace_id);

create table event_links (
  workspace_id text not null,
  parent uuid not null,
  child uuid not null,
  primary key (parent, child, workspace_id)
);
create index event_links_by_child on event_links (child);

-- One stamper at a time, each committing before the next begins, so seq becomes visible in order.
-- Links are written here rather than with the event, to keep them out of the work's transaction.
drop function stamp_events;
create function stamp_events(batch int, out stamped int, out types text[]) language plpgsql as $$
begin
  perform pg_advisory_xact_lock(hashtext('watchbill.sequencer'));
  with waiting as materialized (select id from events where seq is null order by id limit batch),
  numbered as materialized (select id, nextval('event_seq') as seq from waiting),
  done as (
    update events set seq = numbered.seq from numbered where events.id = numbered.id
    returning event_id, event_type, workspace_id, envelope->'correlation_ids' as causes
  ), linked as (
    insert into event_links
    select workspace_id, cause::uuid, event_id from done, jsonb_array_elements_text(causes) cause
    on conflict do nothing
  )
  select count(*), array_agg(distinct event_type) into stamped, types from done;
end $$;

-- workspace_id is '*' for the server's own consumers, which read every workspace.
create table event_queues (
  id bigint generated always as identity primary key,
  workspace_id text not null,
  name text not null,
  types text[] not null,
  cursor bigint not null,
  unique (name, workspace_id)
);

-- Events that a queue's cursor has passed, or that were replayed to it, until they are handled.
create table queue_items (
  id bigint generated always as identity primary key,
  queue_id bigint not null references event_queues on delete cascade,
  seq bigint not null,
  held_until timestamptz not null default '-infinity'
);
create index queue_items_in_order on queue_items (queue_id, id);

create table dead_letters (
  id bigint generated always as identity primary key,
  workspace_id text not null,
  queue_id bigint not null references event_queues on delete cascade,
  seq bigint not null,
  body text not null,
  error text not null,
  attempts int not null,
  created_at timestamptz not null
);

create table event_bridge (
  id int primary key check (id = 1),
  cursor bigint not null,
  holder uuid,
  held_until timestamptz not null default '-infinity'
);

create table feedback_requests (
  workspace_id text not null,
  request_id text not null,
  agent text not null,
  body text not null,
  causes uuid[] not null,
  execution_id text collate "C" references executions on delete cascade,
  message_id bigint,
  primary key (workspace_id, request_id)
);
create index feedback_of_execution on feedback_requests (execution_id);

create index robots_started_by_events on robots (id)
  where deleted_at is null and fields->'robot_config'->'events' @> '[{"type": "event"}]';
`;
