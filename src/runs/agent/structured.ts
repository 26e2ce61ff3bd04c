import { jsonrepair } from "jsonrepair";
import type { z } from "zod";
import { parseJson, stringifyJson } from "../../lib/json.ts";
import { describeFaults, faultsOf } from "../../lib/validation.ts";
import { toModelSchema } from "../../tools/tool.ts";
import type { Run } from "../worker/run.ts";
import { type Assignment, runAgent } from "./run-agent.ts";

/** The JSON in an answer. Servers that ignore the schema wrap it in prose or a code fence. */
function extractJson(answer: string): unknown {
  const start = answer.search(/[{[]/);
  const candidates = [
    answer,
    /```(?:json)?\s*([{[].*?)```/s.exec(answer)?.[1],
    answer.slice(start, Math.max(answer.lastIndexOf("}"), answer.lastIndexOf("]")) + 1),
    answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1),
  ];
  // Repair mends quotes and commas. It would also close a reply that was cut off and pass off half
  // a plan as a whole one, so it gets only text whose brackets balance.
  const repair = (text: string) =>
    text.split(/[{[]/).length === text.split(/[}\]]/).length ? jsonrepair(text) : "";
  for (const prepare of [(text: string) => text, repair]) {
    for (const candidate of candidates) {
      try {
        if (candidate && /^[{[]/.test(candidate)) return parseJson(prepare(candidate));
      } catch {
        // Try the next reading.
      }
    }
  }
  return undefined;
}

/** Runs an agent whose answer must fit `schema`, telling it what is wrong until it does. */
export async function askForJson<Schema extends z.ZodObject>(
  run: Run,
  assignment: Assignment & { name: string },
  schema: Schema,
): Promise<z.output<Schema>> {
  const jsonSchema = toModelSchema(schema, "output");
  const [onlyKey, ...otherKeys] = Object.keys(schema.shape);
  const read = (answer: string) => {
    const value = extractJson(answer);
    // Models often give the bare list where an object with one list was asked for.
    return Array.isArray(value) && onlyKey && otherKeys.length === 0 ? { [onlyKey]: value } : value;
  };
  const answer = await runAgent(run, {
    ...assignment,
    responseFormat: { type: "json", name: assignment.name, schema: jsonSchema },
    async prompt() {
      const { system, user } = await assignment.prompt();
      return {
        user,
        system: `${system}\n\nAnswer with one JSON object and nothing else. Its schema:\n${stringifyJson(jsonSchema)}`,
      };
    },
    ports: () => ({
      async afterAnswer({ text }) {
        const value = read(text);
        if (value === undefined) return "The answer is not a JSON object.";
        const { error } = schema.safeParse(value);
        return error && `The answer does not fit the schema. ${describeFaults(faultsOf(error))}`;
      },
    }),
  });
  return schema.parse(read(answer.text));
}
