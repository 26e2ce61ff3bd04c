export const eventSizes = `
alter table events add column size int not null generated always as (octet_length(envelope::text)) stored;
`;
