export const upkeep = `
alter table config_file add column retention jsonb not null default '{}';

-- A run's briefing reads its robot's latest few, whatever the planner believes of their number.
drop index executions_reported;
create index executions_past on executions (robot_id, coalesce(subscription_id, ''), quiet, created_at desc, id desc)
  where status = 'completed' and mode = 'standard' and settings->'reply_to' is null;

create index queue_items_by_seq on queue_items (seq);
create index dead_letters_by_seq on dead_letters (seq);
`;
