import type { JSONSchema7 } from "@ai-sdk/provider";
import { shorten } from "../../lib/text.ts";
import { isRecord } from "../../lib/tree.ts";
import { asList, asNode, type Follow, type Node } from "./document.ts";

const MAX_DEPTH = 8;
/** In one argument. Large APIs' schemas reach most of each other, and a model is sent them with every call. */
const MAX_SCHEMAS = 300;
export const MAX_DESCRIPTION = 1000;

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const BOUNDS = ["minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems"];

function compiles(pattern: unknown): boolean {
  try {
    return typeof pattern === "string" && Boolean(new RegExp(pattern, "u"));
  } catch {
    // Written for another language. The API still checks it.
    return false;
  }
}

/** The keywords that hold no other schema, with 3.0's own put as JSON Schema has them. */
function plainKeywords(source: Node): Node {
  // Real documents are loosely written. A keyword that makes no sense is left for the API to check.
  const schema: Node = { const: source.const, default: source.default };
  const types = TYPES.filter((type) =>
    [source.type].flat().some((each) => String(each).trim().toLowerCase() === type),
  );
  const withNull = source.nullable === true && types.length > 0 ? [...new Set([...types, "null"])] : types;
  schema.type = withNull.length > 1 ? withNull : withNull[0];
  for (const key of BOUNDS) {
    const bound = Number.parseFloat(String(source[key]));
    if (Number.isFinite(bound)) schema[key] = bound;
  }
  if (typeof source.format === "string") schema.format = source.format;
  if (typeof source.description === "string")
    schema.description = shorten(source.description, MAX_DESCRIPTION);
  if (compiles(source.pattern)) schema.pattern = source.pattern;
  for (const [exclusive, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    const limit = source[exclusive] === true ? schema[bound] : source[exclusive];
    if (typeof limit === "number") schema[exclusive] = limit;
  }
  // YAML reads an unquoted 1 as a number, whatever the type beside it says.
  const asTyped = (value: unknown) => (types.join() === "string" && value !== null ? String(value) : value);
  if (asList(source.enum).length > 0) schema.enum = asList(source.enum).map(asTyped);
  // Some providers refuse a list that does not say what it holds.
  if (types.includes("array")) schema.items = {};
  return Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));
}

/** The properties that a request may set. */
export const writable = (schema: Node, follow: Follow) =>
  Object.entries(asNode(schema.properties)).filter(([, each]) => follow(each).readOnly !== true);

/** An OpenAPI schema as JSON Schema with no references. Where it repeats itself or grows too large, it takes any value of the type. */
export function inlineSchema(given: unknown, follow: Follow): JSONSchema7 {
  let count = 0;
  function inline(node: unknown, depth: number, within: unknown[]): Node {
    const source = follow(node);
    const schema = plainKeywords(source);
    const identity = asNode(node).$ref ?? source;
    if (++count > MAX_SCHEMAS || depth === 0 || within.includes(identity)) return schema;
    const inner = (each: unknown) => inline(each, depth - 1, [...within, identity]);

    const properties = writable(source, follow);
    if (source.properties)
      schema.properties = Object.fromEntries(properties.map(([name, each]) => [name, inner(each)]));
    const required = asList(source.required).filter(
      (name) => !follow(asNode(source.properties)[String(name)]).readOnly,
    );
    if (required.length > 0) schema.required = required;
    if (isRecord(source.items)) schema.items = inner(source.items);
    if (isRecord(source.additionalProperties))
      schema.additionalProperties = inner(source.additionalProperties);
    if (source.additionalProperties === false) schema.additionalProperties = false;
    if (asList(source.allOf).length > 0) schema.allOf = asList(source.allOf).map(inner);
    // Choices that were cut short, or that a discriminator tells apart, may overlap. So none is `oneOf`.
    const choices = asList(source.oneOf ?? source.anyOf);
    if (choices.length > 0)
      schema.anyOf = [...choices.map(inner), ...(source.nullable ? [{ type: "null" }] : [])];
    return schema;
  }
  for (let depth = MAX_DEPTH; ; depth--) {
    count = 0;
    const schema = inline(given, depth, []);
    if (count <= MAX_SCHEMAS || depth === 1) return schema;
  }
}
