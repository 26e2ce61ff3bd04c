import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { systemClock } from "../../src/lib/clock.ts";
import { ClockSpec } from "../../src/robots/schedule/schema.ts";
import { dueSlots, firstSlot } from "../../src/robots/schedule/slots.ts";

afterEach(() => vi.useRealTimers());

test("catching up finds exactly the slots that a server running all along would have fired", () => {
  const timings = [
    { cron: "30 2 * * *" },
    { cron: "30 1 * * *" },
    { cron: "*/20 * * * *" },
    { cron: "0 9 * * 1-5" },
    { times: ["01:30", "02:15", "03:00"] },
    { every: "7h" },
  ];
  const nearChanges = fc.constantFrom("2027-03-12", "2027-11-05", "2027-03-26", "2027-10-29");
  const zones = fc.constantFrom("UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata");
  fc.assert(
    fc.property(
      fc.constantFrom(...timings),
      zones,
      nearChanges,
      fc.nat(4 * 86_400),
      (timing, tz, from, seconds) => {
        const clock = ClockSpec.parse({ ...timing, tz });
        const first = firstSlot(clock, new Date(from));
        const now = new Date(first.getTime() + seconds * 1000);
        const fired = [];
        let next = first;
        for (; next <= now; next = dueSlots(clock, next, next).next) fired.push(next);
        expect(dueSlots(clock, first, now)).toEqual({ slots: fired, truncated: false, next });
      },
    ),
    { seed: 2027, numRuns: 120 },
  );
});

test("the system clock waits out a delay that overflows a 32-bit timer", () => {
  vi.useFakeTimers();
  const action = vi.fn();
  systemClock.at(Date.now() + 2_678_340_000, action);
  vi.advanceTimersByTime(2_678_339_999);
  expect(action).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(action).toHaveBeenCalledOnce();
});
