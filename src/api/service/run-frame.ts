import { z } from "zod";
import type { Level } from "../../agents/schema.ts";
import { parseArguments } from "../../loop/conversation.ts";
import type { Entry } from "../../loop/entries.ts";
import { textOf, toolCallsOf } from "../../models/reply.ts";
import { Time } from "../http/time.ts";

const AgentType = z.enum(["global_supervisor", "team_supervisor", "worker"]);

/** One frame of a topology run's stream. */
export const RunFrame = z
  .object({
    type: z.string(),
    runId: z.string(),
    taskId: z.int().nullable(),
    agentId: z.string().nullable().describe("The binding's id."),
    agentName: z.string().nullable(),
    agentType: AgentType.nullable(),
    teamName: z.string().nullable(),
    content: z.string().nullable(),
    timestamp: Time,
    metadata: z.record(z.string(), z.unknown()).nullable(),
  })
  .meta({ id: "RunFrame" });
export type RunFrame = z.infer<typeof RunFrame>;

export type Saying = Pick<RunFrame, "type"> & Partial<Pick<RunFrame, "content" | "metadata">>;

export const AGENT_TYPES: Record<Level, z.infer<typeof AgentType>> = {
  GLOBAL_SUPERVISOR: "global_supervisor",
  TEAM_SUPERVISOR: "team_supervisor",
  TEAM_WORKER: "worker",
};

export const TEXT_TYPES = { text: "llm.stream", reasoning: "llm.reasoning" } as const;

export type Heard = Record<keyof typeof TEXT_TYPES, string>;

/** What a transcript entry adds to a stream that has `heard` some of its words as they were spoken. */
export function sayingsIn(entry: Entry, heard: Heard = { text: "", reasoning: "" }): Saying[] {
  if (entry.kind === "tool_result")
    return [{ type: "llm.tool_result", metadata: { tool: entry.tool, result: entry.output } }];
  if (entry.kind !== "reply") return [];
  const reasoning = entry.parts.map((part) => (part.type === "reasoning" ? part.text : "")).join("");
  const whole = { reasoning, text: textOf(entry.parts) };
  return [
    ...(["reasoning", "text"] as const)
      .map((kind) => ({ type: TEXT_TYPES[kind], content: whole[kind].slice(heard[kind].length) }))
      .filter(({ content }) => content),
    ...toolCallsOf(entry.parts).map(({ name, arguments: args }) => ({
      type: "llm.tool_call",
      metadata: { tool: name, args: parseArguments(args) ?? args },
    })),
  ];
}

export function endingOf(status: string, result: string | null | undefined, error: string | null): Saying {
  if (status === "completed")
    return { type: "lifecycle.completed", content: result, metadata: { summary: result ?? "" } };
  if (status === "failed")
    return { type: "lifecycle.failed", content: error, metadata: { error: error ?? result } };
  return { type: "lifecycle.cancelled" };
}
