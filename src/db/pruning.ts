import { type RawBuilder, sql } from "kysely";
import type { Tables } from "./database.ts";

/** A statement that deletes one batch of what is old, and gives a row for each deleted. */
export type Pruning = RawBuilder<unknown>;

export const PRUNE_BATCH = 5000;

export const oldRows = (table: keyof Tables, isOld: RawBuilder<unknown>, limit = PRUNE_BATCH): Pruning =>
  sql`delete from ${sql.table(table)} where id in (select id from ${sql.table(table)} where ${isOld} limit ${limit}) returning 1`;
