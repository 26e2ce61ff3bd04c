import type { Cron } from "croner";
import { toMs } from "../../lib/duration.ts";
import { cronOf } from "./cron.ts";
import { type ClockSpec, modeOf } from "./schema.ts";
import { latestTimes, nextTime } from "./times.ts";

/** After downtime, this many of the latest slots get a receipt each; one more stands for the rest. */
const MAX_LISTED_SLOTS = 1000;
/** Up to this many are found by counting forwards. */
const FEW_SLOTS = 50;

const cronIn = ({ cron = "", tz }: ClockSpec) => cronOf(cron, tz);

/** Intervals and daemons first fire at once. */
export function firstSlot(clock: ClockSpec, now: Date): Date | null {
  const mode = modeOf(clock);
  if (mode === "times") return nextTime(clock, now);
  return mode === "cron" ? cronIn(clock).nextRun(now) : now;
}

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

/** `first`, and the slots after it up to `now`: all of them, or the latest that can be listed. */
function latestCrons(cron: Cron, first: Date, now: Date): number[] {
  const few = [first.getTime()];
  for (let slot = cron.nextRun(first); few.length <= FEW_SLOTS; slot = cron.nextRun(slot)) {
    if (!slot || slot > now) return few;
    few.push(slot.getTime());
  }
  // Counting back from now takes the same time after a year's downtime as after a day's.
  const justAfterNow = new Date(Math.floor(now.getTime() / 1000) * 1000 + 1000);
  const latest = cron
    .previousRuns(MAX_LISTED_SLOTS + 2, justAfterNow)
    .filter((slot) => slot > first && slot <= now);
  return [first.getTime(), ...new Set(latest.map((slot) => slot.getTime()).sort((a, b) => a - b))];
}

/** The slots from `first`, which is due, up to `now`. */
export function dueSlots(clock: ClockSpec, first: Date, now: Date): DueSlots {
  const mode = modeOf(clock);
  if (mode === "daemon") return { slots: [first], truncated: false, next: null };
  if (mode === "interval") return dueIntervals(toMs(clock.every ?? ""), first, now);
  const times =
    mode === "cron"
      ? latestCrons(cronIn(clock), first, now)
      : latestTimes(clock, first, now, MAX_LISTED_SLOTS);
  const slots = times.slice(-MAX_LISTED_SLOTS).map((time) => new Date(time));
  return { slots, truncated: times.length > slots.length, next: firstSlot(clock, now) };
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
