import { setImmediate as nextTurn } from "node:timers/promises";

/** Short, since one request takes several turns of the event loop. */
const MS_PER_TURN = 4;

/** The same items, with pauses for other work. A list, or a stream whose items have all arrived, would otherwise make none. */
export async function* paced<T>(items: Iterable<T> | AsyncIterable<T>): AsyncGenerator<T> {
  let pauseAt = performance.now() + MS_PER_TURN;
  for await (const item of items) {
    yield item;
    if (performance.now() < pauseAt) continue;
    await nextTurn();
    pauseAt = performance.now() + MS_PER_TURN;
  }
}
