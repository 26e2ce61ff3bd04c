import type pg from "pg";
import { z } from "zod";
import { invalid } from "../../lib/errors.ts";

// A backup is gzipped text: a line of JSON, then each table's rows as COPY writes them, each table
// ended by a line of `\.`. It needs no pg_dump, so it works with the bundled PostgreSQL, and the
// schema comes from our migrations, so it restores into any version that we run on.

export const END_OF_TABLE = "\\.\n";

const Table = z.object({ name: z.string(), columns: z.array(z.string()) });
export type Table = z.infer<typeof Table>;

export const BackupHeader = z.object({
  watchbill_backup: z.literal(1),
  made_at: z.iso.datetime(),
  /** How many migrations the database had. */
  schema: z.int().positive(),
  /** Only 0.1.0 wrote this: the data folder's secret.key, if that is what locked the secrets. */
  secret_key: z.string().optional(),
  tables: z.array(Table),
  sequences: z.record(z.string(), z.string()),
});
export type BackupHeader = z.infer<typeof BackupHeader>;

export const damagedBackup = (why: string) =>
  invalid({
    code: "bad_backup",
    message: `This is not a whole Watchbill backup (${why}).`,
    fix: "Nothing was restored; try another copy.",
  });

export const copyTarget = (client: pg.Client, { name, columns }: Table) =>
  `${client.escapeIdentifier(name)} (${columns.map((column) => client.escapeIdentifier(column)).join(", ")})`;

/** Every table in our schema but the list of migrations, with the columns that hold data. */
export async function listTables(client: pg.Client): Promise<Table[]> {
  const { rows } = await client.query<Table>(`
    select relname as name, array_agg(attname::text order by attnum) as columns
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = quote_ident(current_schema())::regnamespace and relkind = 'r' and relname != 'migrations'
      and attnum > 0 and not attisdropped and attgenerated = ''
    group by relname order by relname`);
  return rows;
}
