export const owners = `
alter table tasks add column visibility text not null default 'shared';
alter table messages add column visibility text not null default 'shared';
update tasks set visibility = case when mode = 'preview' then 'preview' else 'personal' end
from executions e where e.id = execution_id and (mode = 'preview' or subscription_id is not null);
update messages set visibility = case when mode = 'preview' then 'preview' else 'personal' end
from executions e where e.id = execution_id and (mode = 'preview' or subscription_id is not null);

create table leaders (role text primary key, holder uuid not null, held_until timestamptz not null);
alter table channels drop column puller, drop column pulled_until;
alter table event_bridge drop column holder, drop column held_until;
`;
