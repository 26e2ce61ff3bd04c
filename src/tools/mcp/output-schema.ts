import type { CallToolResult, jsonSchemaValidator } from "@modelcontextprotocol/client";
import { describeError } from "../../lib/errors.ts";
import { schemaMismatch } from "../../lib/json-schema/index.ts";
import type { Asker } from "../../lib/offload/index.ts";

/** In place of the library's check, which would run a server's patterns on the main thread. */
export const ACCEPT_ANY_OUTPUT: jsonSchemaValidator = {
  getValidator: () => (input) => ({ valid: true, data: input as never, errorMessage: undefined }),
};

/** Gives the check for a tool's result. A schema that cannot be used is refused now, before the tool runs. */
export async function outputCheck(schema: object | undefined, asker: Asker) {
  // Checking any value compiles the schema, which is then kept.
  if (schema)
    await schemaMismatch(schema, null, "result", asker).catch((error: unknown) => {
      throw new Error(`The tool did not run, since its outputSchema is invalid: ${describeError(error)}`);
    });
  return async ({ structuredContent }: CallToolResult): Promise<void> => {
    const wrong = schema && (await schemaMismatch(schema, structuredContent, "result", asker));
    if (wrong) throw new Error(`The tool ran, but its result does not fit its outputSchema. ${wrong}`);
  };
}
