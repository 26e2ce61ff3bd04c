import { type Clock, stopwatch } from "./clock.ts";
import { DatabaseUnavailable } from "./errors.ts";
import type { Log } from "./log.ts";

export interface Repeating {
  /** Runs a pass now, or straight after the one under way. Resolves when that pass is over. */
  nudge(): Promise<void>;
  stop(): Promise<void>;
}

export interface Loop extends Repeating {
  /** Its last pass failed, or the one under way has taken longer than `limitMs`. */
  isStuck(limitMs: number): boolean;
}

interface RepeatOptions {
  name: string;
  clock: Clock;
  log: Log;
  everyMs: number;
}

/**
 * Runs `pass` now and then every `everyMs`, never two at once and whatever it throws.
 * A pass may return a time at which the next is wanted sooner.
 */
export function repeat(
  { name, clock, log, everyMs }: RepeatOptions,
  pass: () => Promise<Date | undefined>,
): Loop {
  let current: Promise<void> = Promise.resolve();
  let following: Promise<void> | undefined;
  let cancelTimer = () => {};
  let stopped = false;
  let hasFailed = false;
  let passMs: (() => number) | undefined;

  async function run(): Promise<void> {
    following = undefined;
    cancelTimer();
    if (stopped) return;
    let wanted: Date | undefined;
    passMs = stopwatch(clock);
    try {
      wanted = await pass();
      hasFailed = false;
    } catch (err) {
      hasFailed = true;
      // An outage is reported once, by the connection that notices it.
      log[err instanceof DatabaseUnavailable ? "debug" : "error"]({ err }, `The ${name} failed a pass.`);
    }
    const usual = clock.now().getTime() + everyMs - passMs();
    passMs = undefined;
    if (!stopped) cancelTimer = clock.at(Math.min(usual, wanted?.getTime() ?? usual), nudge);
  }

  function nudge(): Promise<void> {
    following ??= current.then(run);
    current = following;
    return following;
  }

  void nudge();
  return {
    nudge,
    isStuck: (limitMs) => hasFailed || (passMs?.() ?? 0) > limitMs,
    async stop() {
      stopped = true;
      cancelTimer();
      await current;
    },
  };
}
