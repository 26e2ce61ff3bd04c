import { jsonrepair } from "jsonrepair";
import { parseJson } from "../../lib/json.ts";
import { tooComplex } from "../../lib/offload/job.ts";

/** The commonest slip, for each of which `jsonrepair` would copy all the text. */
const withoutTrailingCommas = (text: string) =>
  text.replace(/("[^"\\]*(?:\\.[^"\\]*)*"?)|,(?=\s*[}\]])/gs, "$1");

/** The main thread checks each value against the schema, and describes each that does not fit. */
const MAX_VALUES = 10_000;

const countValues = (tree: unknown): number =>
  typeof tree === "object" && tree !== null
    ? Object.values(tree).reduce((sum: number, each) => sum + countValues(each), 1)
    : 1;

/** The JSON in an answer. Servers that ignore the schema wrap it in prose or a code fence. */
function findJson(answer: string): unknown {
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
  for (const prepare of [(text: string) => text, withoutTrailingCommas, repair]) {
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

export function extractJson(answer: string): unknown {
  const value = findJson(answer);
  if (countValues(value) > MAX_VALUES) throw tooComplex("The answer", "holds more than 10,000 values");
  return value;
}
