import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../lib/encoding.ts";
import { describeError } from "../lib/errors.ts";
import { withoutBigInts } from "../lib/json.ts";
import type { Registry, TypeDefinition } from "./registry.ts";

async function compile(schema: { $schema?: unknown }) {
  // Pydantic writes draft 2020-12 and names no draft; a file that names an older one gets it.
  const older = /draft-0\d/.test(String(schema.$schema));
  const { Ajv } = older ? await import("ajv") : { Ajv: (await import("ajv/dist/2020.js")).Ajv2020 };
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const validate = ajv.compile({ ...schema, $schema: undefined });
  return (payload: unknown) =>
    validate(withoutBigInts(payload, Number))
      ? undefined
      : `${ajv.errorsText(validate.errors, { dataVar: "payload" })}.`;
}

async function readDefinition(folder: string, name: string): Promise<TypeDefinition> {
  try {
    const schema: unknown = JSON.parse(decodeText(readFileSync(join(folder, name))));
    if (typeof schema !== "object" || !schema || Array.isArray(schema))
      throw new Error("it is not a JSON object");
    return { type: name.slice(0, -".json".length), owner: name, kind: "event", check: await compile(schema) };
  } catch (error) {
    throw new Error(`${name} is not a usable JSON Schema: ${describeError(error)}`);
  }
}

/** Loads each `<type>.json` in a folder, and gives their number. On any error the old set stays. */
export async function loadSchemaFiles(registry: Registry, folder: string | undefined): Promise<number> {
  if (!folder) return 0;
  const names = readdirSync(folder).filter((name) => name.endsWith(".json") && !name.startsWith("."));
  registry.replaceFiles(await Promise.all(names.map((name) => readDefinition(folder, name))));
  return names.length;
}
