import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeFile } from "../lib/encoding.ts";
import { describeError } from "../lib/errors.ts";
import { requireUsableSchema, schemaMismatch } from "../lib/json-schema/index.ts";
import type { Registry, TypeDefinition } from "./registry.ts";

async function readDefinition(folder: string, name: string): Promise<TypeDefinition> {
  try {
    const schema: unknown = JSON.parse(decodeFile(readFileSync(join(folder, name))));
    if (typeof schema !== "object" || !schema || Array.isArray(schema))
      throw new Error("it is not a JSON object");
    await requireUsableSchema(schema, { owner: folder });
    return {
      type: name.slice(0, -".json".length),
      owner: name,
      kind: "event",
      check: (payload, publisher) => schemaMismatch(schema, payload, "payload", { owner: publisher }),
    };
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
