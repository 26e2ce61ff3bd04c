import type { z } from "zod";
import { stringifyJson } from "../../lib/json.ts";
import { isTooComplex, offload } from "../../lib/offload/index.ts";
import { describeFaults, faultsOf } from "../../lib/validation.ts";
import { toModelSchema } from "../../tools/tool.ts";
import type { Run } from "../worker/run.ts";
import { type Assignment, runAgent } from "./run-agent.ts";

const SMALL_ANSWER = 50_000;

const json = offload<typeof import("./extract-json.ts")>(new URL("./extract-json.ts", import.meta.url));

/** Runs an agent whose answer must fit `schema`, telling it what is wrong until it does. */
export async function askForJson<Schema extends z.ZodObject>(
  run: Run,
  assignment: Assignment & { name: string },
  schema: Schema,
): Promise<z.output<Schema>> {
  const jsonSchema = toModelSchema(schema, "output");
  const [onlyKey, ...otherKeys] = Object.keys(schema.shape);
  let accepted: unknown;
  function objectionTo(found: unknown): string | undefined {
    if (found === undefined) return "The answer is not a JSON object.";
    // Models often give the bare list where an object with one list was asked for.
    accepted = Array.isArray(found) && onlyKey && otherKeys.length === 0 ? { [onlyKey]: found } : found;
    const { error } = schema.safeParse(accepted);
    return error && `The answer does not fit the schema. ${describeFaults(faultsOf(error))}`;
  }
  await runAgent(run, {
    ...assignment,
    responseFormat: { type: "json", name: assignment.name, schema: jsonSchema },
    async prompt() {
      const { system, user } = await assignment.prompt();
      return {
        user,
        system: `${system}\n\nAnswer with one JSON object and nothing else. Its schema:\n${stringifyJson(jsonSchema)}`,
      };
    },
    ports: ({ owner, signal }) => ({
      async afterAnswer({ text }) {
        const options = { what: "The answer", owner, signal, small: text.length < SMALL_ANSWER };
        try {
          return objectionTo(await json("extractJson", [text], options));
        } catch (error) {
          if (isTooComplex(error)) return error.message;
          throw error;
        }
      },
    }),
  });
  return schema.parse(accepted);
}
