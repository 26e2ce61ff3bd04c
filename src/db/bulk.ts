import { chunksOf } from "../lib/collections.ts";

/** Few enough for a statement's 65,535 parameters, and for other work to get on between statements. */
const ROWS_PER_STATEMENT = 250;

/** Writes any number of rows, many to a statement, and gives all that the statements return. */
export async function inBulk<Row, Result>(rows: Row[], write: (some: Row[]) => Promise<Result[]>) {
  const results: Result[] = [];
  for (const some of chunksOf(rows, ROWS_PER_STATEMENT)) results.push(...(await write(some)));
  return results;
}
