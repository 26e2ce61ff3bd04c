import { conflict } from "../lib/errors.ts";
import { ofKind } from "../loop/entries.ts";
import { describeGaps, gapsIn } from "../loop/gaps.ts";
import type { OwnTool } from "../loop/tool-step.ts";
import { toolCallsOf } from "../models/reply.ts";

export const NOTHING_TO_REPORT = "nothing_to_report";

const mustSpeak = (message: string) => conflict({ code: "must_report", message });

/** Ends an agent's work with no result, unless that would hide a failure or something not looked at. */
export const nothingToReport = (executionId: string): OwnTool => ({
  name: NOTHING_TO_REPORT,
  optional: true,
  description:
    "Ends your work with no result. Call it instead of writing that nothing is new or wrong. Never call it if you could not check.",
  inputSchema: {
    type: "object",
    properties: { reason: { type: "string", description: "Why, in one sentence." } },
  },
  readOnly: true,
  endsTurn: true,
  async before(_args, transcript) {
    const gaps = gapsIn(transcript.conversation());
    if (gaps.length > 0)
      throw mustSpeak(`You have not seen everything: ${describeGaps(gaps)}. Say what you found in the rest.`);
    const calls = toolCallsOf(ofKind(transcript.entries, "reply").at(-1)?.parts ?? []);
    if (calls.some(({ name }) => name !== NOTHING_TO_REPORT))
      throw mustSpeak("Read the results of your other calls first, and then call this alone.");
  },
  async apply(tx, _args, { taskId }) {
    const unfinished = await tx.db
      .selectFrom("tasks")
      .select("status")
      .where("execution_id", "=", executionId)
      .where((eb) =>
        eb("status", "=", "failed").or(eb("parent_id", "=", taskId ?? 0).and("ended_at", "is", null)),
      )
      .executeTakeFirst();
    if (!unfinished) return "Nothing to report.";
    throw mustSpeak(
      unfinished.status === "failed"
        ? "A task of this run has failed, and that must be reported."
        : "Work that you handed out has not ended. End your turn with a short message, and wait for it.",
    );
  },
});
