import { createWriteStream, existsSync, renameSync, rmSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type pg from "pg";
import { to as copyTo } from "pg-copy-streams";
import { ownTableNames } from "../../db/migrate.ts";
import { isSealed, lockDataKey, type Vault, vaultOf } from "../../db/vault.ts";
import { describeError, invalid } from "../../lib/errors.ts";
import { parseJson, stringifyJson } from "../../lib/json.ts";
import type { RobotFields } from "../../robots/definition/schema.ts";
import { sealIntegrations } from "../../robots/definition/secrets.ts";
import { type BackupHeader, copyTarget, END_OF_TABLE, listTables, type Table } from "./format.ts";

const noData = () =>
  invalid({
    code: "no_data",
    message: "This database holds no Watchbill data.",
    fix: "Check DATABASE_URL or --data.",
  });

async function describeDatabase(client: pg.Client): Promise<BackupHeader> {
  const found = await client.query("select to_regclass('vault') is not null as ours");
  if (!found.rows[0].ours) throw noData();
  const schema = (await client.query("select count(*)::int from migrations")).rows[0].count;
  const ours = ownTableNames(schema);
  // Sequences ignore the snapshot, so these are at least as far on as any row in it.
  const sequences = await client.query(
    "select sequencename, last_value::text from pg_sequences where schemaname = current_schema() and last_value is not null",
  );
  return {
    watchbill_backup: 1,
    made_at: new Date().toISOString(),
    schema,
    tables: (await listTables(client)).filter(({ name }) => ours.has(name)),
    sequences: Object.fromEntries(sequences.rows.map((row) => [row.sequencename, row.last_value])),
  };
}

/** What to copy in place of the robots' table, if no server has yet sealed what 0.1.0 left in clear. */
async function sealedRobots(client: pg.Client, tables: Table[], openVault: () => Vault) {
  const isListed = tables.some(({ name }) => name === "robots_to_seal");
  const { rows } = await client.query<{ id: string; fields: string }>(
    `select id, fields::text from robots where fields->'robot_config' ? 'integrations'
     ${isListed ? "and id in (select robot_id from robots_to_seal)" : ""}`,
  );
  if (rows.length === 0) return undefined;
  const vault = openVault();
  const sealed = rows.map(({ id, fields }) => [
    id,
    sealIntegrations(vault, parseJson(fields) as RobotFields),
  ]);
  const byId = client.escapeLiteral(stringifyJson(Object.fromEntries(sealed)));
  const columns = tables
    .find(({ name }) => name === "robots")
    ?.columns.map((name) =>
      name === "fields" ? `coalesce(${byId}::jsonb -> id::text, fields)` : client.escapeIdentifier(name),
    );
  return `(select ${columns?.join(", ")} from robots)`;
}

/** Writes the database, as of one moment, to a new file that only its owner can read. Servers may go on meanwhile. */
export async function writeBackup(
  client: pg.Client,
  path: string,
  secretKey: () => string,
): Promise<BackupHeader> {
  if (existsSync(path))
    throw invalid({
      code: "backup_exists",
      message: `${path} exists already.`,
      fix: "Give another name, or remove it.",
    });
  await client.query("begin isolation level repeatable read read only");
  const header = await describeDatabase(client);
  // A database of 0.1.0 may hold its data key unlocked, until the first start with a secret key.
  const { data_key } = (await client.query("select data_key from vault")).rows[0] ?? {};
  if (!data_key) throw noData();
  const vault = `1\t${isSealed(data_key) ? data_key : lockDataKey(data_key, secretKey())}\n`;
  const robots = await sealedRobots(client, header.tables, () => vaultOf(data_key, secretKey(), () => ({})));

  async function* contents() {
    yield `${JSON.stringify(header)}\n`;
    for (const table of header.tables) {
      const source = (table.name === "robots" && robots) || copyTarget(client, table);
      if (table.name === "vault") yield vault;
      else yield* client.query(copyTo(`copy ${source} to stdout`));
      yield END_OF_TABLE;
    }
  }
  // Under another name until it is whole, so that half a backup is never taken for one.
  const draft = `${path}.part`;
  try {
    await pipeline(contents, createGzip(), createWriteStream(draft, { mode: 0o600, flush: true }));
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw invalid({
      code: "backup_failed",
      message: `Cannot back up to ${path} (${describeError(error)}).`,
      fix: "No backup was made.",
    });
  }
  return header;
}
