import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { createBurstGate } from "../../src/server/bursts.ts";

test("a burst of connections is accepted before most of its requests begin, and then all do, in order", async () => {
  const gate = createBurstGate();
  const begun = [];
  const requests = [];
  for (let at = 0; at < 200; at++) {
    gate.accepted();
    requests.push(Promise.resolve(gate.pass()).then(() => begun.push(at)));
    await nextTurn();
  }
  expect(begun.length).toBeLessThan(100);
  await Promise.all(requests);
  expect(begun).toEqual(Array.from({ length: 200 }, (_, at) => at));
  expect(gate.pass()).toBeUndefined();
});

test("connections without end do not keep a request waiting for ever", async () => {
  const gate = createBurstGate();
  let hasBegun = false;
  while (!hasBegun) {
    gate.accepted();
    gate.pass()?.then(() => {
      hasBegun = true;
    });
    await nextTurn();
  }
  expect(gate.pass()).toBeInstanceOf(Promise);
});
