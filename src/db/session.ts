import type pg from "pg";
import { DatabaseUnavailable } from "../lib/errors.ts";

export const APPLICATION_NAME = "watchbill";

export const connectionSettings = (url: string): pg.ClientConfig => ({
  connectionString: url,
  application_name: APPLICATION_NAME,
  connectionTimeoutMillis: 10_000,
  keepAlive: true,
});

/** Whatever an administrator may have chosen for the server, the database or the role that would change what we do. */
const SETTINGS = {
  statement_timeout: "0",
  lock_timeout: "0",
  idle_session_timeout: "0",
  idle_in_transaction_session_timeout: "0",
  default_transaction_isolation: "read committed",
  datestyle: "ISO, MDY",
  intervalstyle: "postgres",
  timezone: "UTC",
  bytea_output: "hex",
  extra_float_digits: "3",
  standard_conforming_strings: "on",
  array_nulls: "on",
  transform_null_equals: "off",
  quote_all_identifiers: "off",
  gin_fuzzy_search_limit: "0",
  // So that PostgreSQL lets go of a connection that we have given up as silent.
  tcp_keepalives_idle: "30",
  tcp_keepalives_interval: "10",
  tcp_keepalives_count: "3",
};

// Only PostgreSQL 17 and later has the first. A stricter `synchronous_commit` is the administrator's to keep.
const CONDITIONAL_SETTINGS = `
  select set_config(name, value, false) from (values
    ('transaction_timeout', '0', current_setting('transaction_timeout', true) is not null),
    ('synchronous_commit', 'on', current_setting('synchronous_commit') = 'off'),
    ('search_path', quote_ident(current_schema()), current_schema() is not null)
  ) wanted (name, value, applies) where applies`;

/** Gives a new connection our settings, and keeps it to the first schema of its `search_path`. Gives its backend's pid. */
export async function setUpSession(client: pg.ClientBase, more: Record<string, string> = {}) {
  const statements = Object.entries({ ...SETTINGS, ...more }).map(([name, to]) => `set ${name} = '${to}'`);
  await client.query([...statements, CONDITIONAL_SETTINGS].join("; "));
  return (await client.query<{ pid: number }>("select pg_backend_pid() as pid")).rows[0]?.pid;
}

export class ReadOnlyDatabase extends DatabaseUnavailable {}

/** A connection that is made in a read-only spell can stay read-only after it, so none is kept. */
export async function requireWritable(client: pg.ClientBase): Promise<void> {
  const { rows } = await client.query<{ transaction_read_only: string }>("show transaction_read_only");
  if (rows[0]?.transaction_read_only !== "off")
    throw new ReadOnlyDatabase("it is read-only: a standby, or set to default_transaction_read_only");
}
