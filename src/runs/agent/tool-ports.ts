import type { Tx } from "../../db/core.ts";
import { describeError } from "../../lib/errors.ts";
import { ownerOf } from "../../lib/offload/index.ts";
import { redact } from "../../lib/redaction.ts";
import { AttemptFailure } from "../../loop/interruptions.ts";
import type { Refusal, ToolCallRequest, ToolPorts } from "../../loop/ports.ts";
import type { Tool } from "../../tools/tool.ts";
import { whyNotApproved } from "../approvals/gate.ts";
import { attachKept } from "../attachments.ts";
import { admitCalls } from "../budgets/reservations.ts";
import { keepFile } from "../files.ts";
import type { Transcript } from "../journal/transcript.ts";
import { mayChange } from "../policy.ts";
import type { Run } from "../worker/run.ts";

/** The tools that fit the patterns. A server that cannot be reached fails the attempt. */
export const findTools = (run: Run, patterns: readonly string[], hosts?: readonly string[]) =>
  run.toolbox.find(run.catalog, patterns, hosts).catch((error: unknown) => {
    throw new AttemptFailure("tools", redact(describeError(error)));
  });

async function whyNot(
  run: Run,
  transcript: Transcript,
  call: ToolCallRequest<Tx>,
): Promise<Refusal | undefined> {
  const { name, effect, scope, needsApproval } = call.tool;
  const unapproved = needsApproval && (await whyNotApproved(run, transcript, call));
  if (unapproved) return { text: unapproved, isError: true };
  if (effect === "read-only" || mayChange(run.execution, scope)) return undefined;
  const text = `A call to ${name} would have been made here. A preview runs only what is marked as read-only.`;
  return { text, isError: false };
}

export const toolPorts = (
  run: Run,
  journal: Transcript,
  tools: () => Promise<Tool<Tx>[]>,
): ToolPorts<Tx> => ({
  journal,
  tools,
  beforeToolCalls: (count) => admitCalls(run, count),
  beforeToolCall: (call) => whyNot(run, journal, call),
  async keepFile(file, within) {
    const kept = await keepFile(within ?? run, run.execution, file);
    if (!file.attach || typeof kept === "string") return kept;
    return (await attachKept(within ?? run, run.execution, kept)) ?? kept;
  },
  owner: ownerOf(run.execution.workspace_id, run.execution.robot),
  maxResultChars: run.catalog.tools.max_result_chars,
  clock: run.clock,
  signal: run.signal,
});
