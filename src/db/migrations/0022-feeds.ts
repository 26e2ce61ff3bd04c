export const feeds = `
create table feeds (
  id bigint generated always as identity primary key,
  robot_id bigint not null references robots,
  subscription_id text references subscriptions on delete cascade,
  url text not null,
  begun boolean not null,
  read_at timestamptz not null,
  failing_since timestamptz,
  error text
);
create unique index feeds_of_share on feeds (robot_id, coalesce(subscription_id, ''), md5(url));

create table seen_entries (
  id bigint generated always as identity primary key,
  robot_id bigint not null references robots,
  subscription_id text references subscriptions on delete cascade,
  key text collate "C" not null,
  listed_at timestamptz not null
);
create unique index seen_entries_of_share on seen_entries (robot_id, coalesce(subscription_id, ''), key);

create table feed_readings (
  task_id bigint primary key references tasks on delete cascade,
  reading jsonb not null
);
`;
