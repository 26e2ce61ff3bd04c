import type { Clock } from "./clock.ts";
import { DatabaseUnavailable } from "./errors.ts";
import type { Log } from "./log.ts";

export interface Repeating {
  /** Runs a pass now, or straight after the one under way. Resolves when that pass is over. */
  nudge(): Promise<void>;
  stop(): Promise<void>;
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
): Repeating {
  let current: Promise<void> = Promise.resolve();
  let following: Promise<void> | undefined;
  let cancelTimer = () => {};
  let stopped = false;

  async function run(): Promise<void> {
    following = undefined;
    cancelTimer();
    if (stopped) return;
    let next = clock.now().getTime() + everyMs;
    try {
      next = Math.min(next, (await pass())?.getTime() ?? next);
    } catch (err) {
      // An outage is reported once, by the connection that notices it.
      log[err instanceof DatabaseUnavailable ? "debug" : "error"]({ err }, `The ${name} failed a pass.`);
    }
    if (!stopped) cancelTimer = clock.at(next, nudge);
  }

  function nudge(): Promise<void> {
    following ??= current.then(run);
    current = following;
    return following;
  }

  void nudge();
  return {
    nudge,
    async stop() {
      stopped = true;
      cancelTimer();
      await current;
    },
  };
}
