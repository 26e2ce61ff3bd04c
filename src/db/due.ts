import { DatabaseUnavailable } from "../lib/errors.ts";
import { type Core, type Tx, transact } from "./core.ts";

/** How many due rows one pass takes. */
export const DUE_BATCH = 200;

/** Acts on each due row in a transaction of its own. One that fails stays first in line, and must keep no other waiting. */
export async function actOnDue<Row>(
  core: Core,
  due: { execute(): Promise<Row[]> },
  act: (tx: Tx, row: Row) => Promise<unknown>,
) {
  const failures: unknown[] = [];
  for (const row of await due.execute())
    await transact(core, (tx) => act(tx, row)).catch((error: unknown) =>
      error instanceof DatabaseUnavailable ? Promise.reject(error) : failures.push(error),
    );
  if (failures.length > 0) throw failures[0];
}
