export const installs = `
create table install (id uuid primary key default gen_random_uuid());
insert into install default values;

alter table schedules add column set_at timestamptz not null default 'infinity';
create index schedules_set_at on schedules (set_at);

alter table queue_items add column takes int not null default 0;
create index queue_items_suspects on queue_items (queue_id, id) where takes >= 3;
`;
