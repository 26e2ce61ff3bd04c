import { stringifyJson } from "../../lib/json.ts";

export type Pair = [name: string, value: string];

export const textOf = (value: unknown) =>
  typeof value === "string" ? value : value === null ? "" : stringifyJson(value);

/** A value under bracketed names, as in `items[0][price]`. */
export const nestedPairs = (name: string, value: unknown): Pair[] =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, each]) => nestedPairs(`${name}[${key}]`, each))
    : [[name, textOf(value)]];

/** With `%20` for a space, which every server reads as one. */
export const formOf = (pairs: Pair[]) => new URLSearchParams(pairs).toString().replaceAll("+", "%20");
