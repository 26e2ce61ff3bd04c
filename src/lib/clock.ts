/** All product time goes through a clock, so that tests can move it. */
export interface Clock {
  now(): Date;
  /** Calls `action` once `time` (epoch milliseconds) has come. Returns a function that cancels it. */
  at(time: number, action: () => void): () => void;
}

// Node fires a timer at once if its delay overflows 32 bits, so long waits go in stages.
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => new Date(),
  at(time, action) {
    const arm = (): NodeJS.Timeout =>
      setTimeout(
        () => {
          if (Date.now() < time) timer = arm();
          else action();
        },
        Math.min(Math.max(time - Date.now(), 0), MAX_TIMER_MS),
      );
    let timer = arm();
    return () => clearTimeout(timer);
  },
};

export const later = (time: Date, ms: number) => new Date(time.getTime() + ms);

/** Resolves at `time`, or as soon as `signal` aborts. */
export function sleepUntil(clock: Clock, time: Date, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const finish = () => {
      cancel();
      signal.removeEventListener("abort", finish);
      resolve();
    };
    const cancel = clock.at(time.getTime(), finish);
    signal.addEventListener("abort", finish);
  });
}

export interface Deadline {
  signal: AbortSignal;
  /** Starts the wait again from now. */
  extend(): void;
}

/** Runs `work` with a signal that aborts with `reason()` after `ms`, or when `parent` aborts. */
export async function withDeadline<T>(
  clock: Clock,
  { ms, reason, parent }: { ms: number; reason: () => Error; parent?: AbortSignal },
  work: (deadline: Deadline) => Promise<T>,
): Promise<T> {
  parent?.throwIfAborted();
  const controller = new AbortController();
  const follow = () => controller.abort(parent?.reason);
  let due = clock.now().getTime() + ms;
  const expire = () => {
    if (clock.now().getTime() < due) cancel = clock.at(due, expire);
    else controller.abort(reason());
  };
  let cancel = clock.at(due, expire);
  parent?.addEventListener("abort", follow);
  try {
    return await work({
      signal: controller.signal,
      extend() {
        due = clock.now().getTime() + ms;
      },
    });
  } catch (error) {
    // Libraries wrap an abort in errors of their own; the reason is what callers match on.
    throw controller.signal.aborted ? controller.signal.reason : error;
  } finally {
    cancel();
    parent?.removeEventListener("abort", follow);
  }
}

/** One second, doubling with each failure up to `capMs`, plus jitter so that peers spread out. */
export function backoffMs(failures: number, capMs: number): number {
  return Math.min(1000 * 2 ** (failures - 1) * (1 + Math.random() / 5), capMs);
}
