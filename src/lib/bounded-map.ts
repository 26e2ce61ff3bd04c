import { z } from "zod";
import { isRecord } from "./tree.ts";

const MAX_ENTRIES = 1000;

const BoundedRecord = z.core.$constructor<z.ZodRecord>("BoundedRecord", (schema, def) => {
  z.ZodRecord.init(schema, def);
  const parse = schema._zod.parse;
  schema._zod.parse = (payload, context) => {
    const input: unknown = payload.value;
    if (!isRecord(input) || Object.keys(input).length <= MAX_ENTRIES) return parse(payload, context);
    payload.issues.push({ code: "custom", input, message: "Give this at most 1,000 entries." });
    return payload;
  };
});

/**
 * A map that is refused unread if it is too large, as Zod does for a list with a `max`. Otherwise
 * each of 100,000 wrong entries would be described.
 */
export const boundedMap = <T extends z.ZodRecord>(schema: T) => new BoundedRecord(schema.def) as T;
