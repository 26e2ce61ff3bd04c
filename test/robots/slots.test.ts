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

test("a list of times has the slots of each time as a cron of its own, through every kind of daylight saving", () => {
  const changes = [
    ["Europe/Berlin", "2027-03-27"],
    ["Europe/Berlin", "2027-10-30"],
    ["America/St_Johns", "2027-03-13"],
    ["Australia/Lord_Howe", "2027-04-02"],
    ["Australia/Lord_Howe", "2027-10-01"],
    ["America/Santiago", "2027-04-03"],
    ["America/Santiago", "2027-09-04"],
  ];
  const nightTime = fc.tuple(fc.constantFrom(23, 0, 1, 2, 3), fc.constantFrom(0, 15, 30, 45));
  const slotsOf = (spec, from) => {
    const clock = ClockSpec.parse(spec);
    const { slots } = dueSlots(
      clock,
      firstSlot(clock, new Date(from)),
      new Date(Date.parse(from) + 9 * 86_400_000),
    );
    return slots.map((slot) => slot.toISOString());
  };
  fc.assert(
    fc.property(
      fc.constantFrom(...changes),
      fc.array(nightTime, { minLength: 1, maxLength: 5 }),
      fc.boolean(),
      ([tz, from], picked, onSundays) => {
        const times = picked.map(([hour, minute]) => `${hour}:${String(minute).padStart(2, "0")}`);
        const apart = picked.flatMap(([hour, minute]) =>
          slotsOf({ cron: `${minute} ${hour} * * ${onSundays ? 0 : "*"}`, tz }, from),
        );
        expect(slotsOf({ times, tz, days: [onSundays ? "Sun" : "*"] }, from)).toEqual(
          [...new Set(apart)].sort(),
        );
      },
    ),
    { seed: 2027, numRuns: 80 },
  );
});

test("288 times a day list every slot of 8 h of downtime, and the latest 1,000 of a year's", () => {
  const times = Array.from(
    { length: 288 },
    (_, at) => `${Math.floor(at / 12)}:${String((at % 12) * 5).padStart(2, "0")}`,
  );
  const clock = ClockSpec.parse({ times, tz: "Europe/Berlin" });
  const first = new Date("2027-01-11T00:00:00Z");
  const lastOf = (count, now) =>
    Array.from({ length: count }, (_, at) => new Date(Date.parse(now) - (count - 1 - at) * 300_000));
  for (const [now, count, truncated] of [
    ["2027-01-11T08:00:00Z", 97, false],
    ["2028-01-11T08:00:00Z", 1000, true],
  ]) {
    const next = new Date(Date.parse(now) + 300_000);
    expect(dueSlots(clock, first, new Date(now))).toEqual({ slots: lastOf(count, now), truncated, next });
  }
});
