import { createHash } from "node:crypto";
import { typeMatcher } from "../../events/pattern.ts";
import { canonicalJson, isRecord, sameJson, valueAt } from "../../lib/tree.ts";
import type { EventSource } from "./schema.ts";

function holds(value: unknown, wanted: unknown): boolean {
  // The config file keeps an integer that is too large for a double as text.
  if (typeof value === "bigint" && typeof wanted === "string") return String(value) === wanted;
  if (isRecord(wanted))
    return Object.entries(wanted).every(([key, each]) => holds(valueAt(value, key), each));
  if (Array.isArray(wanted) && !Array.isArray(value)) return wanted.some((each) => holds(value, each));
  return sameJson(value ?? null, wanted);
}

export const listensTo = (entry: EventSource, source: string) =>
  source === entry.type ||
  source === entry.source ||
  (entry.type === "event" && typeMatcher([entry.source])(source));

/** The first key of the entry's filter that the data does not meet. */
export const unmetKey = ({ filter = {} }: EventSource, data: unknown) =>
  Object.entries(filter).find(([key, wanted]) => !holds(valueAt(data, key), wanted))?.[0];

export const digestOf = (...parts: unknown[]) =>
  createHash("sha256").update(canonicalJson(parts)).digest("base64url");

/** Events that have none of the fields are not alike for that, so they get no key. */
export function dedupeKey({ dedupe, type, source }: EventSource, data: unknown): string | undefined {
  const values = dedupe?.fields.map((field) => valueAt(data, field) ?? null) ?? [];
  return values.some((value) => value !== null) ? digestOf(type, source, values) : undefined;
}
