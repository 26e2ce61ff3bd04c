import { Cron } from "croner";
import { LRUCache } from "lru-cache";

const parsed = new LRUCache<string, Cron>({ max: 2000 });

/** A pattern in a time zone. Parsing one is slow, and many robots have the same. */
export function cronOf(pattern: string, tz: string): Cron {
  const key = `${tz} ${pattern}`;
  const cron =
    parsed.get(key) ?? new Cron(pattern.trim(), tz === "UTC" ? { utcOffset: 0 } : { timezone: tz });
  parsed.set(key, cron);
  return cron;
}

const recurring = new WeakSet<Cron>();

/** Whether a pattern names a date that exists. It throws for what is no pattern. */
export function comesRound(pattern: string): boolean {
  const cron = cronOf(pattern, "UTC");
  if (!recurring.has(cron) && cron.nextRun()) recurring.add(cron);
  return recurring.has(cron);
}
