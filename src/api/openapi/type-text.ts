import type { Schema } from "./document.ts";

/** A reply always has the fields that a request may leave to their defaults. */
export type Side = "request" | "reply";

export const nameOfRef = (ref: string) => ref.slice(ref.lastIndexOf("/") + 1).replace(/\W/g, "_");

const indent = (text: string) => text.replace(/^/gm, "  ");

const grouped = (text: string) => (/^[\w.]+$|^\{[^|&]*\}$/.test(text) ? text : `(${text})`);

function fieldText(name: string, field: Schema, required: boolean, side: Side): string {
  const hasDefault = field.default !== undefined;
  // An id or a time is made anew for each request, so the document's default is only a sample.
  const showsDefault = hasDefault && side === "request" && !field.format;
  const note = [field.description, showsDefault && `Default: ${JSON.stringify(field.default)}.`]
    .filter(Boolean)
    .join(" ");
  const key = /^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name);
  const mark = required || (hasDefault && side === "reply") ? "" : "?";
  return `${note && `/** ${note.replaceAll("*/", "* /")} */\n`}${key}${mark}: ${typeText(field, side)};`;
}

function objectText(
  { properties = {}, required = [], additionalProperties: rest }: Schema,
  side: Side,
): string {
  const fields = Object.entries(properties).map(([name, field]) =>
    fieldText(name, field, required.includes(name), side),
  );
  if (fields.length === 0)
    return `{ [key: string]: ${typeof rest === "object" ? typeText(rest, side) : "unknown"} }`;
  return `{\n${indent([...fields, ...(rest ? ["[key: string]: unknown;"] : [])].join("\n"))}\n}`;
}

function plainText(type: string, schema: Schema, side: Side): string {
  if (type === "array") return `${grouped(typeText(schema.items ?? {}, side))}[]`;
  if (type === "object") return objectText(schema, side);
  return type === "integer" ? "number" : type;
}

/** A schema as a TypeScript type: what the SDK declares and the reference page shows. */
export function typeText(schema: Schema, side: Side): string {
  const types = [schema.type ?? []].flat();
  const either = (choices: string[]) => [...new Set(choices)].join(" | ");
  const values = schema.const === undefined ? schema.enum : [schema.const];
  const choices = schema.anyOf ?? schema.oneOf;
  if (schema.$ref) return nameOfRef(schema.$ref);
  if (schema.contentSchema) return typeText(schema.contentSchema, side);
  if (values)
    return either(
      [...values, ...(types.includes("null") ? [null] : [])].map((value) => JSON.stringify(value)),
    );
  if (choices) return either(choices.map((choice) => typeText(choice, side)));
  if (schema.allOf) {
    const parts = schema.allOf.map((part) => typeText(part, side)).filter((text) => text !== "unknown");
    return parts.map(grouped).join(" & ");
  }
  return either(types.map((type) => plainText(type, schema, side))) || "unknown";
}
