/** A clock that stands still until the test moves it. */
export function manualClock(start) {
  let now = new Date(start).getTime();
  let elapsed = 0;
  const timers = new Set();
  const fire = () => {
    for (const timer of [...timers].sort((a, b) => a.due - b.due)) {
      if (timer.due <= elapsed && timers.delete(timer)) timer.action();
    }
  };
  return {
    now: () => new Date(now),
    monotonicMs: () => elapsed,
    at(time, action) {
      const timer = { due: time - now + elapsed, action };
      timers.add(timer);
      if (time <= now) setImmediate(fire);
      return () => timers.delete(timer);
    },
    /** Time passes until `time`. An earlier one is the machine's clock being set back. */
    set(time) {
      elapsed += Math.max(new Date(time).getTime() - now, 0);
      now = new Date(time).getTime();
      fire();
    },
  };
}
