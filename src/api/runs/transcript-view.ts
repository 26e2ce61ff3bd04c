import { z } from "zod";
import { Entry } from "../../loop/entries.ts";
import type { readTranscripts } from "../../runs/journal/transcript.ts";
import { Time } from "../http/time.ts";

const TranscriptEntryView = z
  .intersection(
    z.object({
      id: z.int(),
      transcript: z.string().describe("A phase, or a task and its attempt."),
      task_id: z.int().nullable(),
      agent: z.string().nullable(),
      at: Time,
    }),
    Entry,
  )
  .meta({ id: "TranscriptEntry" });

export const TranscriptView = z.object({
  data: z.array(TranscriptEntryView),
  next: z.int().describe("The `after` that reads on from here."),
  has_more: z.boolean(),
});
export type TranscriptView = z.infer<typeof TranscriptView>;

/** Give it one row more than the limit, if there is one. */
export const transcriptView = (
  rows: Awaited<ReturnType<typeof readTranscripts>>,
  { after, limit }: { after: number; limit: number },
): TranscriptView => ({
  data: rows.slice(0, limit).map(({ id, transcript, task_id, agent, created_at, entry }) => ({
    id,
    transcript,
    task_id,
    agent,
    at: created_at.toISOString(),
    ...entry,
  })),
  next: rows.slice(0, limit).at(-1)?.id ?? after,
  has_more: rows.length > limit,
});
