import { Cron } from "croner";
import { toMs } from "../../lib/duration.ts";
import { type ClockSpec, DAYS, modeOf } from "./schema.ts";

/** After downtime, this many of the latest slots get a receipt each; one more stands for the rest. */
const MAX_LISTED_SLOTS = 1000;
/** Up to this many are found by counting forwards. */
const FEW_SLOTS = 50;

function cronsOf(clock: ClockSpec): Cron[] {
  const everyDay = clock.days.length === 0 || clock.days.includes("*");
  const days = everyDay ? "*" : clock.days.map((day) => DAYS.indexOf(day)).join(",");
  const patterns =
    modeOf(clock) === "cron"
      ? [clock.cron ?? ""]
      : (clock.times ?? []).map((time) => `${Number(time.slice(3))} ${Number(time.slice(0, 2))} * * ${days}`);
  const zone = clock.tz === "UTC" ? { utcOffset: 0 } : { timezone: clock.tz };
  return patterns.map((pattern) => new Cron(pattern.trim(), zone));
}

function nextOf(crons: Cron[], after: Date): Date | null {
  const times = crons.flatMap((cron) => cron.nextRun(after)?.getTime() ?? []);
  return times.length > 0 ? new Date(Math.min(...times)) : null;
}

/** Intervals and daemons first fire at once. */
export const firstSlot = (clock: ClockSpec, now: Date): Date | null =>
  ["interval", "daemon"].includes(modeOf(clock)) ? now : nextOf(cronsOf(clock), now);

export interface DueSlots {
  /** Oldest first, and never empty. */
  slots: Date[];
  /** There were more before `slots`, back to the first due time. */
  truncated: boolean;
  /** Null for a daemon, whose next slot is the end of its run. */
  next: Date | null;
}

function dueIntervals(everyMs: number, first: Date, now: Date): DueSlots {
  const count = Math.floor((now.getTime() - first.getTime()) / everyMs) + 1;
  const listed = Math.min(count, MAX_LISTED_SLOTS);
  const slot = (index: number) => new Date(first.getTime() + index * everyMs);
  const slots = Array.from({ length: listed }, (_, index) => slot(count - listed + index));
  return { slots, truncated: count > listed, next: slot(count) };
}

function dueCrons(crons: Cron[], first: Date, now: Date): DueSlots {
  const next = nextOf(crons, now);
  const few = [first];
  for (let slot = nextOf(crons, first); few.length <= FEW_SLOTS; slot = nextOf(crons, slot)) {
    if (!slot || slot > now) return { slots: few, truncated: false, next };
    few.push(slot);
  }
  // Counting back from now takes the same time after a year's downtime as after a day's.
  const each = Math.ceil(MAX_LISTED_SLOTS / crons.length) + 2;
  const justAfterNow = new Date(Math.floor(now.getTime() / 1000) * 1000 + 1000);
  const runs = crons.map((cron) => cron.previousRuns(each, justAfterNow).map((slot) => slot.getTime()));
  // Before the oldest slot of the pattern that reaches back least, the list would have holes.
  const complete = Math.max(
    first.getTime(),
    ...runs.filter((times) => times.length === each).map((times) => Math.min(...times)),
  );
  const times = [...new Set([first.getTime(), ...runs.flat()])]
    .filter((time) => time >= complete && time <= now.getTime())
    .sort((a, b) => a - b);
  const slots = times.slice(-MAX_LISTED_SLOTS).map((time) => new Date(time));
  return { slots, truncated: slots[0]?.getTime() !== first.getTime(), next };
}

/** The slots from `first`, which is due, up to `now`. */
export function dueSlots(clock: ClockSpec, first: Date, now: Date): DueSlots {
  const mode = modeOf(clock);
  if (mode === "daemon") return { slots: [first], truncated: false, next: null };
  return mode === "interval"
    ? dueIntervals(toMs(clock.every ?? ""), first, now)
    : dueCrons(cronsOf(clock), first, now);
}

/** When a clock that is set now will fire. A daemon's later slots depend on its runs. */
export function comingSlots(clock: ClockSpec, now: Date, count: number): Date[] {
  const slots: Date[] = [];
  for (
    let slot = firstSlot(clock, now);
    slot && slots.length < count;
    slot = dueSlots(clock, slot, slot).next
  )
    slots.push(slot);
  return slots;
}
