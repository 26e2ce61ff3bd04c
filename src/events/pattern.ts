import { type Expression, sql } from "kysely";
import { z } from "zod";

/** A type, in which `*` stands for one word and `#` for any number, as in an AMQP binding. */
export const EventPattern = z
  .string()
  .max(255)
  .regex(
    /^(?:[a-z0-9_-]+|\*|#)(?:\.(?:[a-z0-9_-]+|\*|#))*$/,
    "Use lower-case words, * or #, joined by dots, such as execution.* or agent.#.",
  )
  .refine((pattern) => pattern.split("#").length <= 4, "Use # three times at most.");

// Matched against the type with a dot in front, so that every word has the same shape.
const WILDCARDS: Record<string, string> = { "*": "\\.[^.]+", "#": "(\\.[^.]+)*" };

const toRegex = (patterns: readonly string[]) => {
  const word = (each: string) => (each === "*" || each === "#" ? WILDCARDS[each] : `\\.${each}`);
  return `^(${patterns.map((pattern) => pattern.split(".").map(word).join("")).join("|")})$`;
};

/** As a glob is matched: a mismatch goes back only to the latest #, where a regular expression would try them all. */
function fits(pattern: string[], words: string[]): boolean {
  let [at, word] = [0, 0];
  let retry: { at: number; word: number } | undefined;
  while (word < words.length) {
    if (pattern[at] === "#") retry = { at: ++at, word };
    else if (pattern[at] === "*" || pattern[at] === words[word]) [at, word] = [at + 1, word + 1];
    else if (retry) [at, word] = [retry.at, ++retry.word];
    else return false;
  }
  return pattern.slice(at).every((each) => each === "#");
}

export function typeMatcher(patterns: readonly string[]): (type: string) => boolean {
  const split = patterns.map((pattern) => pattern.split("."));
  return (type) => {
    const words = type.split(".");
    return split.some((pattern) => fits(pattern, words));
  };
}

export const typeMatches = (patterns: readonly string[], column: Expression<string>) =>
  patterns.some((pattern) => /[*#]/.test(pattern))
    ? sql<boolean>`'.' || ${column} ~ ${toRegex(patterns)}`
    : sql<boolean>`${column} = any(${patterns})`;
