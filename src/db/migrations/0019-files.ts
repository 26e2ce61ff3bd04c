export const files = `
create table blobs (
  workspace_id text not null,
  sha256 text collate "C" not null,
  content bytea not null,
  stored_at timestamptz not null,
  primary key (workspace_id, sha256)
);
create index blobs_by_age on blobs (stored_at);

create table run_files (
  execution_id text collate "C" not null references executions on delete cascade,
  workspace_id text not null,
  sha256 text collate "C" not null,
  name text not null,
  content_type text not null,
  size int not null,
  primary key (execution_id, sha256),
  foreign key (workspace_id, sha256) references blobs
);
create index run_files_of_blob on run_files (workspace_id, sha256);
`;
