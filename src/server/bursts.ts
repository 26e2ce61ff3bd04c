import { stopwatch } from "../lib/clock.ts";

/** This many turns of the event loop in a row, each with a new connection, mean that more are waiting. */
const BURST_TURNS = 8;
const REQUESTS_PER_TURN = 4;
/** So that connections without end cannot keep every request waiting. */
const MAX_HOLD_MS = 250;

/**
 * Node accepts one connection in each turn of its event loop. If each turn also began a request, a
 * monitor would wait seconds behind a burst of senders. So a burst is accepted first, and its
 * requests are then begun a few at a time.
 */
export function createBurstGate() {
  const waiting: (() => void)[] = [];
  let hasAccepted = false;
  let streak = 0;
  let isTurning = false;
  let held = stopwatch();

  function turn(): void {
    streak = hasAccepted ? streak + 1 : 0;
    hasAccepted = false;
    if (streak < BURST_TURNS || held() > MAX_HOLD_MS) {
      for (const begin of waiting.splice(0, REQUESTS_PER_TURN)) begin();
      held = stopwatch();
    }
    isTurning = streak > 0 || waiting.length > 0;
    if (isTurning) setImmediate(turn);
  }

  return {
    accepted(): void {
      hasAccepted = true;
      if (!isTurning) setImmediate(turn);
      isTurning = true;
    },
    /** What a request must wait for, if anything. */
    pass: () =>
      streak >= BURST_TURNS || waiting.length > 0
        ? new Promise<void>((begin) => waiting.push(begin))
        : undefined,
  };
}
