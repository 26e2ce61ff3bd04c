import { invalid } from "../lib/errors.ts";

const OLDEST_POSTGRES = 15;
/** pg-boss makes longer names out of it. */
const MAX_SCHEMA_BYTES = 50;

interface Site {
  major: number;
  encoding: string;
  role: string;
  path: string;
  schema: string | null;
  may_create: boolean | null;
  tables: string[];
}

/** Tables that are made together, by Watchbill or for it. If `marker` is not among them, they are another program's. */
export interface TableSet {
  marker: string;
  names: string[];
}

const unsuitable = (message: string, fix: string) => invalid({ code: "unsuitable_database", message, fix });

const ownSchemaFor = (role: string) =>
  `Give Watchbill a schema of its own: run \`create schema watchbill authorization ${role}\`, and end DATABASE_URL with ?options=-csearch_path%3Dwatchbill.`;

/** Names whatever stands in Watchbill's way, before anything is changed. Gives the schema that it lives in. */
export async function checkDatabaseSuits(
  query: (text: string) => Promise<{ rows: unknown[] }>,
  sets: TableSet[] = [],
): Promise<string> {
  const { rows } = await query(`
    select current_setting('server_version_num')::int / 10000 as major,
           current_setting('server_encoding') as encoding,
           quote_ident(user) as role, current_setting('search_path') as path, current_schema() as schema,
           has_schema_privilege(current_schema(), 'create') as may_create,
           array(select relname::text from pg_class join pg_namespace n on n.oid = relnamespace
                 where nspname = current_schema()) as tables`);
  const { major, encoding, role, path, schema, may_create, tables } = rows[0] as Site;
  if (major < OLDEST_POSTGRES || encoding !== "UTF8")
    throw unsuitable(
      `The database is PostgreSQL ${major} with encoding ${encoding}.`,
      `Point DATABASE_URL at a UTF8 database on PostgreSQL ${OLDEST_POSTGRES} or later.`,
    );
  if (schema === null)
    throw unsuitable(
      `The search_path (${path}) names no schema that the role ${role} may use.`,
      ownSchemaFor(role),
    );
  if (!may_create)
    throw unsuitable(`The role ${role} may not create tables in the schema "${schema}".`, ownSchemaFor(role));
  if (Buffer.byteLength(schema) > MAX_SCHEMA_BYTES)
    throw unsuitable(`The schema's name is longer than ${MAX_SCHEMA_BYTES} bytes.`, "Give it a shorter one.");
  const taken = sets
    .filter(({ marker }) => !tables.includes(marker))
    .flatMap(({ names }) => names.filter((name) => tables.includes(name)));
  if (taken.length > 0)
    throw unsuitable(
      `The schema "${schema}" has another program's tables under names that Watchbill needs: ${taken.join(", ")}.`,
      `${ownSchemaFor(role)} If Watchbill has data here already, move it there with \`watchbill backup\` and \`restore\`.`,
    );
  return schema;
}
