import { type ColumnType, Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient } from "kysely";
import { stringifyJson } from "../lib/json.ts";
import { type Connection, classify, pipelined } from "./connection.ts";
import { createPool } from "./pool.ts";

/** Each folder adds its own tables to this interface, beside the code that owns them. */
// biome-ignore lint/suspicious/noEmptyInterface: filled in by module augmentation
export interface Tables {}

export type Db = Kysely<Tables> & {
  /**
   * Does `work` in one transaction. Statements begun together, as with `Promise.all`, share a round
   * trip and run in the order begun; Kysely's own transactions would wait for each in turn.
   */
  atomically<T>(work: (db: Db) => Promise<T>): Promise<T>;
};

declare const holds: unique symbol;
export type JsonText<T> = string & { readonly [holds]: T };

/** A `jsonb` column: read as `T`, written through `json()`. */
export type Json<T> = ColumnType<T, JsonText<T>, JsonText<T>>;

// PostgreSQL refuses U+0000 and lone surrogates, which web pages and models do produce.
// JSON.stringify writes exactly those as these escapes; the first branch steps over `\\`.
const UNSTORABLE_ESCAPE = /\\\\|\\u(?:0000|d[89a-f][0-9a-f]{2})/g;

export function json<T>(value: T): JsonText<T> {
  const text = stringifyJson(value);
  return text.replace(UNSTORABLE_ESCAPE, (found) => (found === "\\\\" ? found : "\ufffd")) as JsonText<T>;
}

// Kysely's type has a further overload, for cursors, which nothing here uses.
const asKyselyClient = (connection: Connection) => connection as unknown as PostgresPoolClient;

function dbOn(pool: Omit<PostgresPool, "options">, atomically: Db["atomically"]): Db {
  const dialect = new PostgresDialect({ pool: { ...pool, options: {} } });
  return Object.assign(new Kysely<Tables>({ dialect }), { atomically });
}

const refuseNesting = () => Promise.reject(new Error("A transaction cannot be begun inside another."));

async function inTransaction<T>(connection: Connection, work: (db: Db) => Promise<T>): Promise<T> {
  let open = true;
  // When one of several statements fails, what follows the others must not run outside the transaction.
  const query: Connection["query"] = (text, parameters) =>
    open ? connection.query(text, parameters) : Promise.reject(new Error("The transaction is over."));
  const lent = asKyselyClient({ query, release() {} });
  const close = (how: "commit" | "rollback") => {
    open = false;
    return connection.query(how, []);
  };
  try {
    await connection.query("begin", []);
    const result = await work(dbOn({ connect: async () => lent, end: async () => {} }, refuseNesting));
    await close("commit");
    return result;
  } catch (error) {
    await close("rollback");
    throw error;
  } finally {
    connection.release();
  }
}

export function openDatabase(url: string, connections = 16): Db {
  const pool = createPool(url, connections);
  const connect = () => pool.connect().then(pipelined, classify);
  return dbOn({ connect: () => connect().then(asKyselyClient), end: () => pool.end() }, async (work) =>
    inTransaction(await connect(), work),
  );
}
