import type { Tx } from "../../db/core.ts";
import { conflict } from "../../lib/errors.ts";
import { ofKind } from "../../loop/entries.ts";
import { gapsIn } from "../../loop/gaps.ts";
import { hasUnopenedCut, READ_RESULT } from "../../loop/whole-texts.ts";
import { toolCallsOf } from "../../models/reply.ts";
import { type Tool, textResult } from "../../tools/tool.ts";
import type { Transcript } from "../journal/transcript.ts";
import { describeGaps } from "../report.ts";

export const NOTHING_TO_REPORT = "nothing_to_report";

const mustSpeak = (message: string) => conflict({ code: "must_report", message });

function requireAllSeen(transcript: Transcript): void {
  const gaps = gapsIn(transcript.conversation());
  if (gaps.length > 0)
    throw mustSpeak(`You have not seen everything: ${describeGaps(gaps)}. Say what you found in the rest.`);
  if (hasUnopenedCut(transcript.conversation()))
    throw mustSpeak(`You have not seen everything. Read or search what was cut first, with ${READ_RESULT}.`);
  const calls = toolCallsOf(ofKind(transcript.entries, "reply").at(-1)?.parts ?? []);
  if (calls.some(({ name }) => name !== NOTHING_TO_REPORT))
    throw mustSpeak("Read the results of your other calls first, and then call this alone.");
}

async function requireAllDone(tx: Tx, executionId: string, taskId = 0): Promise<void> {
  const unfinished = await tx.db
    .selectFrom("tasks")
    .select("status")
    .where("execution_id", "=", executionId)
    .where((eb) => eb("status", "=", "failed").or(eb("parent_id", "=", taskId).and("ended_at", "is", null)))
    .executeTakeFirst();
  if (!unfinished) return;
  throw mustSpeak(
    unfinished.status === "failed"
      ? "A task of this run has failed, and that must be reported."
      : "Work that you handed out has not ended. End your turn with a short message, and wait for it.",
  );
}

/** Ends an agent's work with no result, unless that would hide a failure or something not looked at. */
export const nothingToReport = (executionId: string, transcript: Transcript): Tool<Tx> => ({
  name: NOTHING_TO_REPORT,
  optional: true,
  description:
    "Ends your work with no result. Call it instead of writing that nothing is new or wrong. Never call it if you could not check.",
  inputSchema: {
    type: "object",
    properties: { reason: { type: "string", description: "Why, in one sentence." } },
  },
  effect: "read-only",
  scope: "run",
  endsTurn: true,
  call: (_args, { commit }) =>
    commit(async (tx) => {
      requireAllSeen(transcript);
      await requireAllDone(tx, executionId, transcript.name.taskId);
      return textResult("Nothing to report.");
    }),
});
