export const subscribers = `
alter table chat_users
  add column asking_since timestamptz,
  add column asked int not null default 0;

alter table subscriptions add column position int not null default 0;
`;
