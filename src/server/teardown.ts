import { systemClock, waitAtMost } from "../lib/clock.ts";

/** Things to stop, which are stopped once, latest first, whatever any of them throws and however long it hangs. */
export interface Teardown {
  add(name: string, stop: () => unknown, limitMs?: number): void;
  run(): Promise<void>;
}

const STEP_LIMIT_MS = 5000;

export function createTeardown(onError: (error: unknown) => void, clock = systemClock): Teardown {
  const steps: (() => Promise<unknown>)[] = [];
  let running: Promise<void> | undefined;
  const runAll = async () => {
    for (let step = steps.pop(); step; step = steps.pop()) await step().catch(onError);
  };
  return {
    add(name, stop, ms = STEP_LIMIT_MS) {
      const reason = () => new Error(`Gave up waiting for ${name} to stop, after ${ms / 1000} s.`);
      steps.push(() => waitAtMost(clock, { ms, reason }, stop));
    },
    run() {
      running ??= runAll();
      return running;
    },
  };
}
