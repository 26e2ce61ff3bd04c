import { sql } from "kysely";
import { invalid } from "../lib/errors.ts";
import type { Db } from "./database.ts";
import { migrations } from "./migrations/index.ts";

declare module "./database.ts" {
  interface Tables {
    migrations: { version: number };
  }
}

const OLDEST_POSTGRES = 15;

async function checkServer(db: Db): Promise<void> {
  const { rows } = await sql<{ major: number; encoding: string }>`
    select current_setting('server_version_num')::int / 10000 as major,
           current_setting('server_encoding') as encoding`.execute(db);
  const { major = 0, encoding = "" } = rows[0] ?? {};
  if (major >= OLDEST_POSTGRES && encoding === "UTF8") return;
  throw invalid({
    code: "unsuitable_database",
    message: `The database is PostgreSQL ${major} with encoding ${encoding}.`,
    fix: `Point DATABASE_URL at a UTF8 database on PostgreSQL ${OLDEST_POSTGRES} or later.`,
  });
}

const MIGRATIONS_TABLE =
  "create table if not exists migrations (version int primary key, applied_at timestamptz not null default now())";

function requireKnown(version: number): void {
  if (version <= migrations.length) return;
  throw invalid({
    code: "newer_database",
    message: `This data is at version ${version}, but this Watchbill knows only ${migrations.length}.`,
    fix: "Upgrade Watchbill.",
  });
}

const recorded = (statements: string, index: number) =>
  `${statements};\ninsert into migrations (version) values (${index + 1})`;

/** The statements that make an empty database's schema what it was at a version. */
export function migrationsUpTo(version: number): string {
  requireKnown(version);
  return [MIGRATIONS_TABLE, ...migrations.slice(0, version).map(recorded)].join(";\n");
}

/** The statements that bring a schema from a version to the latest. */
export const migrationsAfter = (version: number) => migrations.map(recorded).slice(version);

/** A database may be shared with other programs, whose tables are not ours to copy. */
export const ownTableNames = (version: number) =>
  new Set([...migrationsUpTo(version).matchAll(/create table (\w+) \(/g)].map(([, name]) => name));

/** Brings the schema up to date, all or nothing. Servers that start together take turns. */
export async function migrate(db: Db): Promise<void> {
  await checkServer(db);
  await db.atomically(async (tx) => {
    await sql`select pg_advisory_xact_lock(hashtext('watchbill.migrate'))`.execute(tx);
    await sql.raw(MIGRATIONS_TABLE).execute(tx);
    const applied = (await tx.selectFrom("migrations").select("version").execute()).length;
    requireKnown(applied);
    for (const statements of migrationsAfter(applied)) await sql.raw(statements).execute(tx);
  });
}
