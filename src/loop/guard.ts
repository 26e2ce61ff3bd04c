import { shorten } from "../lib/text.ts";
import type { Entry, EntryOf } from "./entries.ts";
import { AttemptFailure } from "./interruptions.ts";

type Result = EntryOf<"tool_result">;

/** Rounds in a row that only repeat calls which have failed, and fail again. */
const MAX_FAILING_REPEATS = 2;
/** Rounds in a row that only repeat calls and get the results that they had. Polling does so for a while. */
const MAX_IDLE_REPEATS = 20;

const isSameCall = (a: Result, b: Result) => a.tool === b.tool && a.arguments === b.arguments;
const failsAgain = (before: Result, now: Result) =>
  before.is_error && now.is_error && isSameCall(before, now);
const saysTheSame = (before: Result, now: Result) => isSameCall(before, now) && before.output === now.output;

/** The results of each reply's calls. */
function roundsOf(entries: readonly Entry[]): Result[][] {
  const rounds: Result[][] = [];
  for (const entry of entries) {
    if (entry.kind === "reply") rounds.push([]);
    else if (entry.kind === "tool_result") rounds.at(-1)?.push(entry);
  }
  return rounds;
}

/** Whether each of the last `count` rounds did nothing but repeat earlier ones, in any order. */
function onlyRepeats(rounds: Result[][], count: number, repeats: (before: Result, now: Result) => boolean) {
  const isRepeat = (at: number) => {
    const earlier = rounds.slice(0, at).flat();
    const round = rounds.at(at) ?? [];
    return round.length > 0 && round.every((now) => earlier.some((before) => repeats(before, now)));
  };
  for (let back = 1; back <= count; back++) if (!isRepeat(-back)) return false;
  return true;
}

/** Fails the attempt if the agent goes round in circles. Calling a tool that `waits` is never idle. */
export function guardAgainstLoop(entries: readonly Entry[], waits: (tool: string) => boolean): void {
  const rounds = roundsOf(entries);
  const last = rounds.at(-1)?.at(-1);
  if (!last) return;
  const call = shorten(`${last.tool} ${last.arguments}`, 200);
  const loop = (what: string) => new AttemptFailure("loop", `The agent is in a loop: ${what}`, false);
  // Mending something between two failures is progress, so only what follows the last success counts.
  const failing = rounds.slice(rounds.findLastIndex((round) => round.some(({ is_error }) => !is_error)) + 1);
  if (onlyRepeats(failing, MAX_FAILING_REPEATS, failsAgain))
    throw loop(`it keeps making the same failing call (${call}): ${shorten(last.output, 300)}`);
  if (onlyRepeats(rounds, MAX_IDLE_REPEATS, (before, now) => !waits(now.tool) && saysTheSame(before, now)))
    throw loop(`${MAX_IDLE_REPEATS} times in a row it repeated a call and learnt nothing new (${call}).`);
}
