// At these sizes, a parser that takes quadratic time runs past the test's own time limit.
import { expect, test } from "vitest";
import { z } from "zod";
import { Envelope } from "../../src/events/envelope.ts";
import { typeMatcher } from "../../src/events/pattern.ts";
import { Duration } from "../../src/lib/duration.ts";
import { requireUsableSchema, schemaMismatch } from "../../src/lib/json-schema/index.ts";
import { faultsOf, HttpHeaders } from "../../src/lib/validation.ts";
import { asLiteral, expand } from "../../src/lib/variables.ts";
import { isWrittenToolCall } from "../../src/models/workings.ts";
import { extractJson } from "../../src/runs/agent/extract-json.ts";
import { BACKTRACKING, repeated, trailingCommas } from "../support/awkward.ts";

const mismatch = (schema, value) => schemaMismatch(schema, value, "payload", { owner: "a" });

test("a schema's pattern that backtracks gets its answer", async () => {
  const { pattern, text } = BACKTRACKING;
  expect(await mismatch({ pattern }, text)).toBe(`payload must match pattern "${pattern}".`);
  expect(await mismatch({ patternProperties: { [pattern]: false } }, { [text]: 1 })).toBeUndefined();
});

test.each([
  ["^.$", "😀"],
  ["^\\p{L}+$", "é"],
  ["^\\u{61}$", "a"],
  ["^😀?a$", "a"],
])("the pattern %s is read as Unicode", async (pattern, text) => {
  expect(await mismatch({ pattern }, text)).toBeUndefined();
});

test("a schema that is invalid is refused, and one that refers to itself without end refuses the value", async () => {
  await expect(requireUsableSchema({ type: "text" }, { owner: "a" })).rejects.toThrow("schema is invalid");
  expect(await mismatch({ allOf: [{ $ref: "#" }] }, 1)).toContain("nested too deeply");
});

test("trailing commas in an answer are dropped, but not inside its strings", () => {
  expect(extractJson('{"a": ["x,]", "\\",}",],}')).toEqual({ a: ["x,]", '",}'] });
  expect(() => extractJson(trailingCommas(600_000))).toThrow("more than 10,000 values");
});

test("a list or a map that is far too large has one fault, not one for each entry", () => {
  const ones = Array(100_000).fill(1);
  const context = Envelope.shape.agent_context.safeParse({ type: "custom", file_references: ones });
  expect(faultsOf(context.error)).toHaveLength(1);
  expect(faultsOf(z.object({ headers: HttpHeaders }).safeParse({ headers: { ...ones } }).error)).toEqual([
    { path: ["headers"], message: "Give this at most 1,000 entries." },
  ]);
});

test("a megabyte of one mark is read like any other text", async () => {
  const much = (unit) => repeated(unit, 1_000_000);
  for (const answer of [`${much("_")}!`, `\`\`\`${much("a")}`])
    expect(await isWrittenToolCall(answer, async () => ["f"])).toBe(false);
  expect(Duration.safeParse(much("1")).success).toBe(false);
  expect(expand(asLiteral(much("$" + "{A:-")), {})).toBe(much("$" + "{A:-"));
  expect(typeMatcher(["#.a.#.a.#.b"])(`${much("a.")}c`)).toBe(false);
});
