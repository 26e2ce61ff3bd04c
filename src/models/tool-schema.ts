import type { JSONSchema7 } from "@ai-sdk/provider";
import { isRecord } from "../lib/tree.ts";

const HOLD_SCHEMAS = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];
const NAME_SCHEMAS = ["properties", "patternProperties", "$defs", "definitions"];
const MAX_DEPTH = 64;

function filled(schema: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) return schema;
  const inner = (each: unknown) => filled(each, depth + 1);
  if (Array.isArray(schema)) return schema.map(inner);
  if (!isRecord(schema)) return schema;
  const copy = { ...schema };
  for (const [key, value] of Object.entries(schema)) {
    if (HOLD_SCHEMAS.includes(key)) copy[key] = inner(value);
    if (NAME_SCHEMAS.includes(key) && isRecord(value))
      copy[key] = Object.fromEntries(Object.entries(value).map(([name, each]) => [name, inner(each)]));
  }
  const types = [schema.type].flat();
  if (types.includes("array")) copy.items ??= {};
  if (types.includes("object") && !copy.properties) {
    copy.properties = {};
    // A server that decodes by grammar would otherwise let the model write only `{}`.
    if (depth > 0) copy.additionalProperties ??= true;
  }
  return copy;
}

/** OpenAI refuses a whole request over an object with no `properties` or an array with no `items`. The meaning stays. */
export const withDefaults = (schema: JSONSchema7) => filled(schema, 0) as JSONSchema7;
