import { z } from "zod";
import { boundedMap } from "../../lib/bounded-map.ts";

function bare(schema: z.core.$ZodType): z.core.$ZodType {
  const isWrapper =
    schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return isWrapper ? bare(schema.unwrap()) : schema;
}

function patchField(field: z.core.$ZodType): z.ZodType {
  const inner = bare(field);
  const isMap = inner instanceof z.ZodRecord;
  const value =
    inner instanceof z.ZodObject
      ? patchOf(inner)
      : isMap
        ? boundedMap(z.record(z.string(), z.nullable(inner.valueType)))
        : inner;
  const description = z.globalRegistry.get(field)?.description;
  return description ? z.nullish(value).describe(description) : z.nullish(value);
}

/**
 * The merge patches of an object: every key optional, null to clear it, unknown keys allowed.
 * Rules that span fields are left out, since they apply to what the merge gives.
 */
export function patchOf(schema: z.ZodObject): z.ZodObject {
  return z.looseObject(
    Object.fromEntries(Object.entries(schema.shape).map(([key, field]) => [key, patchField(field)])),
  );
}
