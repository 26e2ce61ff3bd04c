export const delivery = `
alter table channels
  add column number bigint generated always as identity,
  add column puller uuid,
  add column pulled_until timestamptz,
  add column pull_error text;

alter table conversations add column busy_until timestamptz;
create index addresses_by_id on addresses ((address->>'to'));

-- Platform ids are sealed here, as they are in addresses.
create table chat_users (
  user_id text primary key references users,
  channel text not null references channels,
  sender_id text not null,
  shared_id text,
  settings jsonb not null default '{}',
  unique (channel, sender_id)
);
create index chat_users_by_shared_id on chat_users (shared_id) where shared_id is not null;

alter table subscriptions
  add column purpose text not null default 'results' check (purpose in ('results', 'replies')),
  add column personal boolean not null default false,
  add column settings jsonb not null default '{}',
  add column locale text not null default 'en';
create index subscriptions_of_conversation on subscriptions (conversation_key) where deleted_at is null;
create unique index one_reply_queue on subscriptions (conversation_key, channel) where purpose = 'replies';

alter table deliveries
  add column thread text,
  drop constraint deliveries_kind_check,
  add constraint deliveries_kind_check check (kind in ('result', 'notice', 'reply'));

create table sent_parts (
  delivery_id text collate "C" not null references deliveries on delete cascade,
  conversation_key text not null references conversations,
  part int not null,
  message_id text,
  primary key (delivery_id, conversation_key, part)
);
create index sent_parts_by_message on sent_parts (conversation_key, message_id);

alter table notice_streaks
  add column subscription_id text references subscriptions,
  drop constraint notice_streaks_pkey,
  add unique nulls not distinct (robot_id, subscription_id, cause);

create table inboxes (
  id bigint generated always as identity primary key,
  channel text not null references channels,
  chat text not null,
  job_id uuid,
  attempt int not null default -1,
  resumes int not null default 0,
  wake_at timestamptz,
  unique (channel, chat)
);
create index inboxes_to_wake on inboxes (wake_at) where wake_at is not null;

-- Once an event is handled only its key stays, so that a repeat is known.
create table inbound_events (
  id bigint generated always as identity primary key,
  inbox_id bigint not null references inboxes,
  channel text not null,
  key text not null,
  sealed_event text,
  received_at timestamptz not null,
  unique (channel, key)
);
create index inbound_events_of_inbox on inbound_events (inbox_id, received_at);
`;
