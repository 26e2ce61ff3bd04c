import { sql } from "kysely";
import { invalid } from "../lib/errors.ts";
import type { Db } from "./database.ts";
import { takeLock } from "./locks.ts";
import { migrations } from "./migrations/index.ts";
import type { TableSet } from "./requirements.ts";

declare module "./database.ts" {
  interface Tables {
    migrations: { version: number };
  }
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
  new Set([...migrationsUpTo(version).matchAll(/create table (\w+) \(/g)].map(([, name = ""]) => name));

export const OWN_TABLES: TableSet = {
  marker: "transcript_entries",
  names: ["migrations", ...ownTableNames(migrations.length)],
};

/** Brings the schema up to date, all or nothing. Servers that start together take turns. */
export async function migrate(db: Db): Promise<void> {
  await db.atomically(async (tx) => {
    // A migration takes as long as there is data.
    await sql.raw(`set local statement_timeout = 0; ${takeLock("migrate")}`).execute(tx);
    await sql.raw(MIGRATIONS_TABLE).execute(tx);
    const applied = (await tx.selectFrom("migrations").select("version").execute()).length;
    requireKnown(applied);
    for (const statements of migrationsAfter(applied)) await sql.raw(statements).execute(tx);
  });
}
