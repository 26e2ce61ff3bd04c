import type { Core } from "./core.ts";
import type { Db } from "./database.ts";

/**
 * Turns work on many items into a function of one. Calls that arrive while a batch is under way
 * go together in the next, so that under load they share a round trip and a commit.
 */
export function batched<Item, Result>(
  most: number,
  work: (items: Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  const waiting: { item: Item; resolve(result: Result): void; reject(error: unknown): void }[] = [];
  let working = false;

  async function drain(): Promise<void> {
    while (waiting.length > 0) {
      const batch = waiting.splice(0, most);
      try {
        const results = await work(batch.map(({ item }) => item));
        for (const [at, { resolve }] of batch.entries()) resolve(results[at] as Result);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    working = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!working) setImmediate(drain);
      working = true;
    });
}

/** `batched`, for callers that each bring their server. Only calls on the same one go together. */
export function batchedByServer<Item, Result>(
  max: number,
  work: (db: Db, items: Item[]) => Promise<Result[]>,
) {
  const batch = (): { join?: (item: Item) => Promise<Result> } => ({});
  return ({ db, state }: Pick<Core, "db" | "state">, item: Item) => {
    const shared = state(batch);
    shared.join ??= batched(max, (items: Item[]) => work(db, items));
    return shared.join(item);
  };
}
