export const unsentResults = `
alter table deliveries add column channel text, add column platform text, add column conversation_key text;
update deliveries set channel = s.channel, platform = s.platform, conversation_key = s.conversation_key
from subscriptions s where s.id = subscription_id;
-- Of what was sent before a rebind, only chats have left a record.
update deliveries set
  conversation_key = part.conversation_key,
  platform = split_part(part.conversation_key, ':', 1),
  channel = (select app from addresses where conversation_key = part.conversation_key order by app = deliveries.channel desc, app limit 1)
from sent_parts part
where part.delivery_id = deliveries.id and status = 'sent' and not exists (
  select from sent_parts where delivery_id = deliveries.id and conversation_key = deliveries.conversation_key);
alter table deliveries alter column platform set not null, alter column conversation_key set not null;
create index deliveries_held_or_failed on deliveries (subscription_id) where status in ('held', 'failed');

alter table conversations add column recipient text;
update conversations set recipient = coalesce((
  select encode(sha256(convert_to(app || ' ' || coalesce(address->>'to', ''), 'UTF8')), 'hex')
  from addresses where conversation_key = key and app != '' and split_part(key, ':', 2) = 'endpoint' limit 1), key);
alter table conversations alter column recipient set not null;

alter table subscriptions add column retired boolean not null default false;
update subscriptions set retired = true from robots where robots.id = robot_id and robots.deleted_at = subscriptions.deleted_at;
alter table subscriptions add check (not retired or deleted_at is not null);
create index subscriptions_retired on subscriptions (robot_id) where retired;

alter table config_file add column value_digests jsonb not null default '{}';
`;
