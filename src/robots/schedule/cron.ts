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
