import { setImmediate as nextTurn } from "node:timers/promises";

const ITEMS_PER_TURN = 200;

/** The same items, with pauses for other work. A list, or a stream whose items have all arrived, would otherwise make none. */
export async function* paced<T>(items: Iterable<T> | AsyncIterable<T>): AsyncGenerator<T> {
  let count = 0;
  for await (const item of items) {
    yield item;
    if (++count % ITEMS_PER_TURN === 0) await nextTurn();
  }
}
