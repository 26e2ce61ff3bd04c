import pg from "pg";
import { DatabaseUnavailable, describeError, errorCode } from "../lib/errors.ts";

/** PostgreSQL broke a deadlock, so the transaction has certainly not committed. */
export class RolledBack extends DatabaseUnavailable {}

// SQLSTATE classes: connection, transaction state, rollback, resources, operator, system.
const PASSING_FAULT = /^(?:08|25|40|53|57|58)/;

/** A newer server has migrated a table under a statement that this connection prepared. */
const isStalePlan = (error: unknown) =>
  error instanceof pg.DatabaseError && error.routine === "RevalidateCachedQuery";

const DEADLOCK = "40P01";

const READ_ONLY = "25006";

/** The connection would fail the same way again, though a new one might not. */
const spoils = (error: unknown) => errorCode(error) === READ_ONLY || isStalePlan(error);

export function classify(error: unknown): never {
  if (errorCode(error) === DEADLOCK) throw new RolledBack(describeError(error));
  const lasting =
    error instanceof pg.DatabaseError && !PASSING_FAULT.test(errorCode(error) ?? "") && !isStalePlan(error);
  throw lasting ? error : new DatabaseUnavailable(describeError(error), { cause: error });
}

/** Marks a statement in a transaction whose result nobody reads; see `sendAhead`. */
export const AHEAD = "/* ahead */ ";

const MAX_PREPARED = 400;
const MAX_PREPARED_LENGTH = 4000;
const RUNS_BEFORE_PREPARING = 20;
const MAX_COUNTED = 5000;
const names = new Map<string, string>();
const runs = new Map<string, number>();

/** Statements that run often are prepared, which saves PostgreSQL more than running them costs. */
export function preparedName(text: string): string | undefined {
  const name = names.get(text);
  if (name || names.size >= MAX_PREPARED || text.length > MAX_PREPARED_LENGTH) return name;
  if (runs.size >= MAX_COUNTED) runs.clear();
  runs.set(text, (runs.get(text) ?? 0) + 1);
  if (runs.get(text) === RUNS_BEFORE_PREPARING) names.set(text, `s${names.size}`);
  return undefined;
}

function storable(parameter: unknown): unknown {
  if (typeof parameter === "string") return parameter.replaceAll("\0", "\ufffd");
  return Array.isArray(parameter) ? parameter.map(storable) : parameter;
}

const NO_RESULT = { command: "SELECT", rowCount: 0, rows: [] };

export interface Connection {
  query(text: string, parameters: readonly unknown[]): Promise<Pick<pg.QueryResult, keyof typeof NO_RESULT>>;
  release(): void;
}

/**
 * Statements sent in one turn of the event loop leave in one write. `begin` and statements sent
 * ahead wait for no answer: the statement after them reports their failure.
 */
export function pipelined(client: pg.PoolClient): Connection {
  const { stream } = client.connection;
  let failure: unknown;
  let isSpoilt = false;

  async function query(text: string, parameters: readonly unknown[]) {
    stream.cork();
    process.nextTick(() => stream.uncork());
    const values = parameters.map(storable);
    const answered = client
      .query({ text, values, name: values.length > 0 ? preparedName(text) : undefined })
      .catch((error: unknown) => {
        failure ??= error;
        isSpoilt ||= spoils(error);
      });
    if (text === "begin" || text.startsWith(AHEAD)) return NO_RESULT;
    const result = await answered;
    const first = failure;
    // Until a rollback, later statements fail only because this one did, so they report its cause.
    if (/^rollback\b/.test(text)) failure = undefined;
    else if (first !== undefined) classify(first);
    return result ?? NO_RESULT;
  }

  return { query, release: () => client.release(isSpoilt) };
}
