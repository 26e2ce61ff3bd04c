import { z } from "zod";
import { type Entry, ofKind } from "./entries.ts";

/** Text that an answer was made without, or that is missing from its end. */
export const Gap = z.object({
  kind: z.enum(["material", "tool_result", "context", "output_limit"]),
  of: z.string().optional().describe("The part of the prompt, or the tool."),
});
export type Gap = z.infer<typeof Gap>;

function gapsOfEntry(entry: Entry): Gap[] {
  if (entry.kind === "tool_result") return entry.cut ? [{ kind: "tool_result", of: entry.tool }] : [];
  const cut = ((entry.kind === "prompt" || entry.kind === "message") && entry.cut) || [];
  return cut.map((of) => ({ kind: "material", of }));
}

/** What the latest reply of a conversation was made without. */
export function gapsIn(entries: readonly Entry[]): Gap[] {
  const reply = ofKind(entries, "reply").at(-1);
  const gaps = entries.flatMap(gapsOfEntry);
  if (ofKind(entries, "fault").some((each) => each.model === reply?.model && each.concessions?.longest_text))
    gaps.push({ kind: "context" });
  if (reply?.finish === "length") gaps.push({ kind: "output_limit" });
  return [...new Map(gaps.map((gap) => [`${gap.kind} ${gap.of}`, gap])).values()];
}
