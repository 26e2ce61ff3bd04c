import type { LanguageModelV4CallOptions } from "@ai-sdk/provider";
import type { Agent } from "../agents/schema.ts";
import { withDeadline } from "../lib/clock.ts";
import { toMs } from "../lib/duration.ts";
import { describeError } from "../lib/errors.ts";
import { redact } from "../lib/redaction.ts";
import { textOf, toolCallsOf } from "../models/reply.ts";
import { isWrittenToolCall } from "../models/workings.ts";
import { openTranscript, type Transcript, type TranscriptName } from "../runs/journal/transcript.ts";
import { openMailbox } from "../runs/mail.ts";
import { NOTHING_TO_REPORT } from "../runs/silence.ts";
import { AttemptFailure } from "../runs/worker/interruptions.ts";
import type { Run } from "../runs/worker/run.ts";
import type { Answer } from "../tasks/schema.ts";
import { wireName } from "../tools/tool.ts";
import { type Entry, hasNews, ofKind } from "./entries.ts";
import { gapsIn } from "./gaps.ts";
import { guardAgainstLoop } from "./guard.ts";
import { fitMaterial } from "./material.ts";
import { type Question, takeModelStep } from "./model-step.ts";
import { type OwnTool, offeredBy, type Tool, type ToolRole, takeToolSteps } from "./tool-step.ts";

/** One piece of work for one agent. */
export interface Assignment extends Omit<TranscriptName, "agent"> {
  agent: Agent;
  /** Asked for only when the transcript is new: a resumed one keeps the prompt that it began with. */
  prompt(): Promise<{ system: string; user: string }>;
  /** What earlier attempts did, if this one goes on from there, and what it is told in place of a prompt. */
  goesOnFrom?: { entries: readonly Entry[]; note: string };
  /** No model is called after it, so its answer stands only once it has read all the run's mail. */
  isLast?: boolean;
  ownTools?: OwnTool[];
  responseFormat?: LanguageModelV4CallOptions["responseFormat"];
  /** What is wrong with an answer, if anything. The agent is told, and answers again. */
  objectTo?(answer: string): string | undefined;
  role?: ToolRole;
  /** Adds further mail to the transcript before each model call. */
  readMail?(transcript: Transcript): Promise<void>;
  /** Sees an answer before it stands. It may wait, and says whether it has told the agent more. */
  followUp?(answer: string, transcript: Transcript): Promise<boolean>;
}

const MOST_CORRECTIONS = 2;
const ANSWER_AGAIN = "Answer again, in full.";
const WRITTEN_CALL =
  "You wrote a tool call as text, so nothing ran. Call the tool properly, or give your answer without it.";

/** The tools that fit the patterns. A server that cannot be reached fails the attempt. */
export const findTools = (run: Run, patterns: readonly string[], hosts?: readonly string[]) =>
  run.toolbox.find(run.catalog, patterns, hosts).catch((error: unknown) => {
    throw new AttemptFailure("tools", redact(describeError(error)));
  });

const questionFor = ({ agent, responseFormat }: Assignment, tools: Tool[]): Question => ({
  model: agent.model,
  temperature: agent.temperature,
  topP: agent.top_p,
  maxOutputTokens: agent.max_tokens,
  responseFormat,
  toolsAreOptional: tools.every((tool) => "apply" in tool && tool.optional),
  tools: tools.length
    ? tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        name: wireName(name),
        description,
        inputSchema,
      }))
    : undefined,
});

async function equip(run: Run, assignment: Assignment) {
  const tools = [
    ...(await findTools(run, assignment.agent.tools, assignment.agent.hosts)),
    ...(assignment.ownTools ?? []),
  ];
  return { tools, question: questionFor(assignment, offeredBy(assignment.role, tools)) };
}

async function openingOf({ goesOnFrom, prompt }: Assignment): Promise<Entry> {
  if (goesOnFrom) return { kind: "message", text: goesOnFrom.note };
  const { system, user } = await prompt();
  const { text, cut } = fitMaterial(user);
  return { kind: "prompt", system, user: text, cut };
}

/** Tells the agent what is wrong with its answer, or gives up on it. */
function object(transcript: Transcript, objection: string): void {
  const { entries, name } = transcript;
  const answers = ofKind(entries, "reply").filter(({ parts }) => toolCallsOf(parts).length === 0);
  const objections = ofKind(entries, "message").filter(({ text }) => text.endsWith(ANSWER_AGAIN));
  if (objections.length >= MOST_CORRECTIONS) {
    throw new AttemptFailure(
      "model.unusable",
      `The model gave no usable answer for ${name.key} in ${answers.length} tries. ${objection}`,
    );
  }
  transcript.note({ kind: "message", text: `${objection} ${ANSWER_AGAIN}` });
}

/**
 * Calls the model and its tools in turn until it answers, and gives the answer. Each pass looks
 * only at the transcript, so a first run and a resumed one are the same code.
 */
async function converse(run: Run, assignment: Assignment): Promise<Answer> {
  const { agent, role, goesOnFrom, isLast, objectTo, followUp } = assignment;
  const transcript = await openTranscript(run, { ...assignment, agent: agent.name }, goesOnFrom?.entries);
  const { entries } = transcript;
  if (entries.length === 0) transcript.note(await openingOf(assignment));
  const readMail = openMailbox(run, transcript, agent.name);
  // Only when needed: an answer that is on record must stand even if a tool's server has gone since.
  let equipment: ReturnType<typeof equip> | undefined;
  const equipped = () => {
    equipment ??= equip(run, assignment);
    return equipment;
  };
  const toolNames = async () => (await equipped()).tools.flatMap(({ name }) => [name, wireName(name)]);

  for (;;) {
    const reply = entries.findLast((entry) => entry.kind === "reply");
    const calls = toolCallsOf(reply?.parts ?? []);
    let answer: Omit<Answer, "gaps"> | undefined;
    if (calls.length > 0) {
      const { tools } = await equipped();
      const batch = { run, transcript, tools, role, longestResult: run.catalog.tools.max_result_chars };
      const last = (await takeToolSteps(batch, calls)).find((result) => result.ends_turn);
      if (last) answer = { text: last.output, quiet: last.tool === NOTHING_TO_REPORT };
      else
        guardAgainstLoop(entries, (name) =>
          tools.some((tool) => tool.name === name && "apply" in tool && tool.before),
        );
    } else if (reply && !hasNews(entries)) {
      const text = textOf(reply.parts).trim();
      const objection = objectTo
        ? objectTo(text)
        : (await isWrittenToolCall(text, toolNames)) && WRITTEN_CALL;
      if (objection) object(transcript, objection);
      else if (await followUp?.(text, transcript)) continue;
      else answer = { text, quiet: false };
    }
    if (answer?.quiet || (answer && isLast)) await readMail();
    if (answer && !hasNews(entries)) return { ...answer, gaps: gapsIn(transcript.conversation()) };

    const { question } = await equipped();
    await readMail();
    await assignment.readMail?.(transcript);
    await takeModelStep(run, transcript, question);
  }
}

/** Has an agent do its assignment, within its own `max_runtime`, and gives its answer. */
export async function runAgent(run: Run, assignment: Assignment): Promise<Answer> {
  const { name, max_runtime } = assignment.agent;
  if (!max_runtime) return converse(run, assignment);
  const parent = run.signal;
  const ms = toMs(max_runtime) - (run.delegated?.ranMs() ?? 0);
  const reason = () =>
    new AttemptFailure("agent.timeout", `${name} timed out: its max_runtime is ${max_runtime}.`, false);
  try {
    return await withDeadline(run.clock, { ms, reason, parent }, ({ signal }) => {
      run.signal = signal;
      return converse(run, assignment);
    });
  } finally {
    run.signal = parent;
  }
}
