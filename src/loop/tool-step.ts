import { stripVTControlCharacters } from "node:util";
import type { Tx } from "../db/core.ts";
import { withDeadline } from "../lib/clock.ts";
import { toMs } from "../lib/duration.ts";
import { describeError, Problem } from "../lib/errors.ts";
import { excerpt } from "../lib/excerpt.ts";
import { redact } from "../lib/redaction.ts";
import { shorten } from "../lib/text.ts";
import { whyNotApproved } from "../runs/approvals/gate.ts";
import { admitCalls } from "../runs/budgets/reservations.ts";
import { inDoubt, WORK_STOPPED } from "../runs/journal/open-calls.ts";
import type { Transcript } from "../runs/journal/transcript.ts";
import { Waiting } from "../runs/worker/interruptions.ts";
import type { Run } from "../runs/worker/run.ts";
import { save } from "../runs/worker/saving.ts";
import {
  NoAnswer,
  type OutsideTool,
  type ToolArguments,
  type ToolDescription,
  type ToolOutput,
  WOULD_ROUND,
  wireName,
} from "../tools/tool.ts";
import { parseArguments } from "./conversation.ts";
import { type EntryOf, ofKind, sinceLastReply } from "./entries.ts";

/** One of Watchbill's own tools. Its effect commits with its result, so it happens exactly once. */
export interface OwnTool extends ToolDescription {
  /** Once it succeeds, the agent is not asked again. */
  endsTurn?: boolean;
  /** The work can be done without it, as it must be on a model that takes no tools. */
  optional?: boolean;
  /** Runs first, outside the transaction, for a tool that must record something and then wait. */
  before?(args: ToolArguments, transcript: Transcript): Promise<void>;
  /**
   * A `Problem` that it throws undoes the effect and becomes an error result. `Waiting` undoes it
   * too, and it is called again on waking, with the same `call.key`.
   */
  apply(tx: Tx, args: ToolArguments, call: { key: string; taskId?: number }): Promise<string>;
}

export type Tool = OutsideTool | OwnTool;

export interface ToolRequest {
  /** As the model knows it. */
  name: string;
  arguments: string;
  rounded?: boolean;
}

type Result = EntryOf<"tool_result">;
type Identity = Pick<Result, "call" | "tool" | "arguments">;

const MOST_AT_ONCE = 16;

const SERVER_STOPPED = "The server stopped while this call was under way, and has not made it again.";

const notInPreview = (tool: string) =>
  `A call to ${tool} would have been made here. A preview runs only what is marked as read-only.`;

/** A person approves one call, so even a harmless tool is then not called twice. */
const isRepeatable = (tool: OutsideTool) => (tool.readOnly || tool.idempotent) && !tool.needsApproval;

function callWithDeadline(run: Run, tool: OutsideTool, args: ToolArguments): Promise<ToolOutput> {
  const reason = () => new NoAnswer(`${tool.name} timed out after ${tool.timeout}.`);
  return withDeadline(run.clock, { ms: toMs(tool.timeout), reason, parent: run.signal }, ({ signal }) =>
    tool.call(args, signal),
  );
}

/** What an agent's role in a team makes of its tools. */
export interface ToolRole {
  offers(tool: Tool): boolean;
  /** Throws a `Problem` if an outside tool may not be called. Own tools run the guard themselves. */
  admit(tool: OutsideTool): Promise<void>;
}

export const offeredBy = (role: ToolRole | undefined, tools: readonly Tool[]) =>
  tools.filter((tool) => role?.offers(tool) ?? true);

const toolNamed = (tools: readonly Tool[], request: ToolRequest) =>
  tools.find(({ name }) => wireName(name) === request.name || name === request.name);

interface Batch {
  role?: ToolRole;
  run: Run;
  transcript: Transcript;
  tools: readonly Tool[];
  longestResult: number;
}

async function runCall(
  { run, transcript, tools, role, longestResult }: Batch,
  request: ToolRequest,
  call: number,
) {
  const tool = toolNamed(tools, request);
  const identity: Identity = { call, tool: tool?.name ?? request.name, arguments: request.arguments };
  function result({ text, partial }: ToolOutput, is_error = false): Result {
    const output = redact(stripVTControlCharacters(text));
    const cut = partial || output.length > longestResult || undefined;
    return { kind: "tool_result", ...identity, output: excerpt(output, longestResult), is_error, cut };
  }
  const refuse = (text: string) => transcript.record([result({ text }, true)]);
  const leaveInDoubt = (why: string) =>
    transcript.record([{ ...result({ text: inDoubt(why) }, true), outcome_unknown: true }]);

  const cutOff = ofKind(sinceLastReply(transcript.entries), "tool_started").some(
    (each) => each.call === call,
  );
  if (cutOff) return leaveInDoubt(SERVER_STOPPED);
  if (!tool) {
    const offered =
      offeredBy(role, tools)
        .map(({ name }) => wireName(name))
        .join(", ") || "none";
    return refuse(`There is no tool "${shorten(request.name, 100)}". Your tools are: ${offered}.`);
  }
  if (request.rounded) return refuse(`The tool did not run. ${WOULD_ROUND}`);
  const args = parseArguments(request.arguments);
  if (!args) {
    return refuse(
      `The tool did not run: its arguments must be one valid JSON object, not ${shorten(request.arguments, 300)}`,
    );
  }

  try {
    await ("apply" in tool ? tool.before?.(args, transcript) : role?.admit(tool));
  } catch (error) {
    if (error instanceof Problem) return refuse(error.message);
    throw error;
  }

  const { key, taskId } = transcript.name;
  const place = { key: `${key}:${ofKind(transcript.entries, "reply").length}:${call}`, taskId };
  if ("apply" in tool) {
    return save(run, {}, async (tx) => {
      const done = { ...result({ text: await tool.apply(tx, args, place) }), ends_turn: tool.endsTurn };
      await transcript.record([done], tx);
    }).catch((error: unknown) => (error instanceof Problem ? refuse(error.message) : Promise.reject(error)));
  }

  if (run.execution.mode === "preview" && !tool.readOnly && !tool.needsApproval)
    return transcript.record([result({ text: notInPreview(tool.name) })]);
  const refusal =
    tool.needsApproval && (await whyNotApproved(run, transcript, tool, { call: place.key, args }));
  if (refusal) return refuse(refusal);

  // This mark is what tells a resumed run "cut off" from "never begun". It also passes the fence,
  // so a worker that has been replaced starts no side effect.
  if (!isRepeatable(tool)) await transcript.record([{ kind: "tool_started", ...identity }]);
  let output: ToolOutput;
  try {
    output = await callWithDeadline(run, tool, args);
  } catch (error) {
    const isOpenEnded = !isRepeatable(tool) && (error instanceof NoAnswer || run.signal.aborted);
    if (isOpenEnded) await leaveInDoubt(error instanceof NoAnswer ? error.message : WORK_STOPPED);
    run.signal.throwIfAborted();
    return isOpenEnded ? undefined : refuse(describeError(error));
  }
  await transcript.record([result(output)]);
}

/** Of the reasons why calls stopped, the one to act on. Approvals come last, and are asked for together. */
function foremost(reasons: unknown[]): unknown {
  const approvalsIn = (reason: unknown) => (reason instanceof Waiting && reason.for.approvals) || [];
  return (
    reasons.find((reason) => approvalsIn(reason).length === 0) ??
    new Waiting({ approvals: reasons.flatMap(approvalsIn) })
  );
}

/** Gives the result of each request, side by side running those that have none on record. */
export async function takeToolSteps(batch: Batch, requests: readonly ToolRequest[]): Promise<Result[]> {
  const results = () => ofKind(sinceLastReply(batch.transcript.entries), "tool_result");
  const recorded = new Set(results().map((result) => result.call));
  const due = [...requests.entries()].filter(([call]) => !recorded.has(call));
  while (due.length > 0) {
    const wave = due.splice(0, MOST_AT_ONCE);
    await admitCalls(batch.run, wave.length);
    // Every call gets to record its result before one's failure unwinds the run.
    let ownCalls: Promise<void> = Promise.resolve();
    const settled = await Promise.allSettled(
      wave.map(([call, request]) => {
        const start = () => runCall(batch, request, call);
        if (!("apply" in (toolNamed(batch.tools, request) ?? {}))) return start();
        // Our own tools go in the order asked, for one may act on what the one before it made.
        ownCalls = ownCalls.then(start);
        return ownCalls;
      }),
    );
    const reasons: unknown[] = settled.flatMap((each) => (each.status === "rejected" ? [each.reason] : []));
    if (reasons.length > 0) throw foremost(reasons);
  }
  return results();
}
