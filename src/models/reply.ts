import type { LanguageModelV4StreamPart, SharedV4ProviderMetadata } from "@ai-sdk/provider";
import { z } from "zod";
import { withoutReasoning } from "./workings.ts";

/** What a provider needs back with a part on the next call, such as a reasoning signature. */
const metadata = z.record(z.string(), z.record(z.string(), z.unknown())).optional();

export const ToolCall = z.object({
  type: z.literal("tool_call"),
  id: z.string(),
  name: z.string(),
  /** As the model wrote them, which may not be JSON. */
  arguments: z.string(),
  rounded: z.boolean().optional().describe("A large integer in them did not arrive exactly."),
  metadata,
});
export type ToolCall = z.infer<typeof ToolCall>;

const Prose = z.object({ type: z.enum(["text", "reasoning"]), text: z.string(), metadata });
type Prose = z.infer<typeof Prose>;

export const ReplyPart = z.discriminatedUnion("type", [Prose, ToolCall]);
export type ReplyPart = z.infer<typeof ReplyPart>;

export const Usage = z.object({ input_tokens: z.int(), output_tokens: z.int(), usd: z.number() });
export type Usage = z.infer<typeof Usage>;

export const Reply = z.object({
  parts: z.array(ReplyPart),
  finish: z.string().describe("Why the model stopped: stop, tool-calls, length, …"),
  usage: Usage,
});
export type Reply = z.infer<typeof Reply>;

export const toolCallsOf = (parts: ReplyPart[]) => parts.filter((part) => part.type === "tool_call");

/** What the model said. */
export const textOf = (parts: ReplyPart[]) =>
  withoutReasoning(parts.map((part) => (part.type === "text" ? part.text : "")).join(""));

/** Gathers a stream's pieces into whole parts. */
export function createPartCollector() {
  const parts: ReplyPart[] = [];
  const open = new Map<string, Prose>();
  const callIds = new Set<string>();

  function extend(type: Prose["type"], id: string, text: string, more?: SharedV4ProviderMetadata): void {
    let part = open.get(`${type} ${id}`);
    if (!part) {
      part = { type, text: "" };
      open.set(`${type} ${id}`, part);
      parts.push(part);
    }
    part.text += text;
    for (const [provider, values] of Object.entries(more ?? {})) {
      part.metadata = { ...part.metadata, [provider]: { ...part.metadata?.[provider], ...values } };
    }
  }

  function add(piece: LanguageModelV4StreamPart): void {
    switch (piece.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = piece.type.startsWith("text") ? "text" : "reasoning";
        extend(type, piece.id, "delta" in piece ? piece.delta : "", piece.providerMetadata);
        if (piece.type.endsWith("-end")) open.delete(`${type} ${piece.id}`);
        break;
      }
      case "tool-call": {
        // Some servers give every call in a reply the same id, and then refuse it back.
        const taken = callIds.has(piece.toolCallId);
        const id = taken ? `${piece.toolCallId}_${parts.length}` : piece.toolCallId;
        callIds.add(id);
        const { toolName: name, input, providerMetadata } = piece;
        parts.push({ type: "tool_call", id, name, arguments: input, metadata: providerMetadata });
        break;
      }
    }
  }

  return { parts, add };
}
