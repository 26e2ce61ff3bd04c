export const failingIntake = `
create table failing_intakes (
  channel text primary key references channels,
  since timestamptz not null
);
`;
