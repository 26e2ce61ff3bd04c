import { parseTemplate } from "url-template";
import { stringifyJson } from "../../lib/json.ts";
import { isRecord, own } from "../../lib/tree.ts";
import { formOf, nestedPairs, type Pair, textOf } from "../http/form.ts";
import type { ApiRequest } from "../http/send.ts";
import type { ToolArguments } from "../tool.ts";
import { type Encoding, FORM_TYPE, type Input, isJsonType, type Operation } from "./operation.ts";

const DELIMITERS: Record<string, string> = { spaceDelimited: " ", pipeDelimited: "|" };
const OPERATORS: Record<string, string> = { label: ".", matrix: ";" };

const entriesOf = (value: object): Pair[] =>
  Object.entries(value).map(([name, each]) => [name, textOf(each)]);

/** A value in a query, a form or a cookie. */
function pairsOf(name: string, value: unknown, { style, explode }: Encoding): Pair[] {
  if (value === null) return [];
  if (style === "json") return [[name, stringifyJson(value)]];
  if (style === "deepObject") return nestedPairs(name, value);
  const join = (texts: string[]): Pair[] => [[name, texts.join(own(DELIMITERS, style) ?? ",")]];
  if (Array.isArray(value))
    return explode ? value.map((each) => [name, textOf(each)]) : join(value.map(textOf));
  if (isRecord(value)) return explode ? entriesOf(value) : join(entriesOf(value).flat());
  return [[name, textOf(value)]];
}

/** A value in a path, percent-encoded. OpenAPI's styles for it are those of RFC 6570. */
function expand({ name, style, explode }: Input, value: unknown): string {
  const isWhole = style === "json" || typeof value !== "object" || value === null;
  const texts = isWhole
    ? (style === "json" ? stringifyJson : textOf)(value)
    : Array.isArray(value)
      ? value.map(textOf)
      : Object.fromEntries(entriesOf(value));
  const variable = style === "matrix" ? name : "value";
  return parseTemplate(`{${own(OPERATORS, style) ?? ""}${variable}${explode ? "*" : ""}}`).expand({
    [variable]: texts,
  });
}

/** The request that an operation makes of checked arguments. `fixed` are the names that the config has set. */
export function requestFor(operation: Operation, args: ToolArguments, fixed: string[]): ApiRequest {
  const given = (place: Input["in"]) =>
    operation.inputs
      .filter((input) => input.in === place && own(args, input.key) !== undefined)
      .map((input) => ({ ...input, value: args[input.key] }));
  // An object brings names of the model's own choosing, and some servers take no notice of case.
  function requireFree(names: string[]): void {
    const taken = names.find((name) => fixed.some((each) => each.toLowerCase() === name.toLowerCase()));
    if (taken) throw new Error(`"${taken}" is not yours to set.`);
  }
  const pairs = (inputs: ReturnType<typeof given>) =>
    inputs.flatMap((input) => {
      const made = pairsOf(input.name, input.value, input);
      requireFree(made.map(([name]) => name).filter((name) => name !== input.name));
      return made;
    });

  const path = operation.path.replace(/\{([^}]+)\}/g, (_, name: string) => {
    const input = given("path").find((each) => each.name === name);
    const text = input ? expand(input, input.value) : "";
    // No encoding keeps these from naming another path.
    if (/^\.{0,2}$/.test(text)) throw new Error(`${name} cannot be empty, "." or "..".`);
    return text;
  });
  const headers = Object.fromEntries(
    given("header").map((input) => [
      input.name.toLowerCase(),
      decodeURIComponent(expand(input, input.value)),
    ]),
  );
  const cookies = pairs(given("cookie")).map((pair) => formOf([pair]));
  if (cookies.length > 0) headers.cookie = cookies.join("; ");

  function bodyOf({ type, required }: NonNullable<Operation["body"]>): string | undefined {
    const [whole] = given("body");
    const fields = given("field");
    const unlisted = Object.entries(whole && isRecord(whole.value) ? whole.value : args).filter(
      ([key]) => whole || !operation.inputs.some((input) => input.key === key),
    );
    if (!whole || isRecord(whole.value)) requireFree(unlisted.map(([name]) => name));
    if (!whole && !required && fields.length + unlisted.length === 0) return undefined;
    if (type.startsWith(FORM_TYPE))
      return formOf([...pairs(fields), ...unlisted.flatMap(([name, value]) => nestedPairs(name, value))]);
    if (!isJsonType(type)) return textOf(whole?.value ?? "");
    return stringifyJson(
      whole
        ? whole.value
        : Object.fromEntries([...unlisted, ...fields.map(({ name, value }) => [name, value])]),
    );
  }
  const body = operation.body && bodyOf(operation.body);
  if (operation.body && body !== undefined) headers["content-type"] = operation.body.type;
  const query = formOf(pairs(given("query")));
  return {
    method: operation.method,
    path: query ? `${path}${path.includes("?") ? "&" : "?"}${query}` : path,
    headers,
    body,
  };
}
