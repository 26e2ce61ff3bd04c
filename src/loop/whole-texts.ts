import { setImmediate as nextTurn } from "node:timers/promises";
import { excerpt } from "../lib/excerpt.ts";
import { idOf, type StoredFile } from "../lib/files.ts";
import type { FilePart } from "../tools/tool.ts";
import type { Entry } from "./entries.ts";

export const READ_RESULT = "read_result";

/** At three bytes a character, this still fits in a file. */
export const MAX_STORED_CHARS = 8_000_000;

/** Stores a file with the run, or says why not. */
export type Keep = (file: FilePart) => Promise<StoredFile | string>;

export interface Shortened {
  text: string;
  /** Where the rest can be read. */
  whole?: StoredFile;
  /** Some of it can be read nowhere. */
  isLost?: boolean;
}

/** A text, or its two ends and a note on how to read the rest. With no `keep` the rest is lost. */
export async function shortenKeeping(
  text: string,
  max: number,
  name: string,
  keep?: Keep,
): Promise<Shortened> {
  if (text.length <= max) return { text };
  const bytes = keep && Buffer.from(excerpt(text, MAX_STORED_CHARS));
  // Making a text of megabytes and storing it each take a while, so other work gets a turn in between.
  await nextTurn();
  const whole =
    bytes && (await keep({ type: "file", bytes, name: `${name}.txt`, contentType: "text/plain" }));
  if (typeof whole !== "object") return { text: excerpt(text, max), isLost: true };
  const call = `${READ_RESULT} {"result":"${idOf(whole)}","offset":${Math.ceil(max / 2)}}`;
  return {
    text: `${excerpt(text, max)}\n[To read what was cut, call ${call}, or give it a "search".]`,
    whole,
    isLost: text.length > MAX_STORED_CHARS,
  };
}

/** The stored texts of which a conversation shows only the ends, oldest first. */
export const wholeTextsIn = (entries: readonly Entry[]) =>
  entries.flatMap((entry) => ("whole" in entry && entry.whole) || []);

export const filesIn = (entries: readonly Entry[]) =>
  entries.flatMap((entry) => ("files" in entry && entry.files) || []);

/** Whether something has been cut since the agent last read on. */
export function hasUnopenedCut(entries: readonly Entry[]): boolean {
  const last = entries.findLastIndex(
    (entry) => entry.kind === "tool_result" && entry.tool === READ_RESULT && !entry.is_error,
  );
  return wholeTextsIn(entries.slice(last + 1)).length > 0;
}
