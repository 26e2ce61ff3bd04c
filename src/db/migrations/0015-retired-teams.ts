export const retiredTeams = `
alter table agent_bound add column retired boolean not null default false, add check (deleted or not retired);
create index bindings_retired on agent_bound (workspace_id) where retired;

create table retired_topology_members (
  topology_id bigint not null references topologies,
  node_id bigint not null references nodes,
  primary key (topology_id, node_id)
);
create table retired_edges (like edges, primary key (id));
`;
