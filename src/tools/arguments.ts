import type { JSONSchema7 } from "@ai-sdk/provider";
import { parseJson } from "../lib/json.ts";
import { schemaMismatch } from "../lib/json-schema/index.ts";
import type { Asker } from "../lib/offload/index.ts";
import { suggest } from "../lib/text.ts";
import { own } from "../lib/tree.ts";
import type { ToolArguments } from "./tool.ts";

/** Models fill optional arguments with null. Where the argument's type has no null, that means to leave it out. */
function withoutFillers({ properties = {} }: JSONSchema7, given: ToolArguments): ToolArguments {
  function refusesNull(name: string): boolean {
    const { type } = (own(properties, name) ?? {}) as JSONSchema7;
    return type !== undefined && ![type].flat().includes("null");
  }
  return Object.fromEntries(
    Object.entries(given).filter(([name, value]) => value !== null || !refusesNull(name)),
  );
}

/** The arguments that a model meant. Throws unless they fit the schema. */
export async function checkArguments(
  schema: JSONSchema7,
  given: ToolArguments,
  asker: Asker,
): Promise<ToolArguments> {
  const args = withoutFillers(schema, given);
  const names = Object.keys(schema.properties ?? {});
  // The validator would not say which.
  const unknown =
    schema.additionalProperties === false &&
    !schema.patternProperties &&
    Object.keys(args).find((name) => !names.includes(name));
  if (unknown) throw new Error(`There is no argument "${unknown}". ${suggest(unknown, names)}`);
  const mismatch = await schemaMismatch(schema, args, "arguments", asker);
  if (mismatch) throw new Error(mismatch);
  return args;
}

/** A value from the config in the type that a schema asks for, since neither quoting nor a `${VARIABLE}` may matter. */
export function asTypeOf({ type }: JSONSchema7, value: unknown): unknown {
  const types = [type ?? []].flat();
  if (types.includes("string"))
    return typeof value === "number" || typeof value === "boolean" ? String(value) : value;
  const isLiteral = typeof value === "string" && /^(?:true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?)$/.test(value);
  return types.length > 0 && isLiteral ? parseJson(value) : value;
}
