import type { LanguageModelV4CallOptions, LanguageModelV4Message } from "@ai-sdk/provider";
import { stringifyJson } from "../lib/json.ts";

/** The key under which a reply's parts keep what a chat-completions server wants back. */
export const COMPATIBLE = "compatible";

type AssistantParts = Extract<LanguageModelV4Message, { role: "assistant" }>["content"];

function toAssistantMessage(parts: AssistantParts, refuses: Refusals) {
  const said = (type: "text" | "reasoning") =>
    parts.map((part) => (part.type === type ? part.text : "")).join("");
  const calls = parts
    .filter((part) => part.type === "tool-call")
    .map(({ toolCallId, toolName, input, providerOptions }) => ({
      id: toolCallId,
      type: "function",
      function: { name: toolName, arguments: stringifyJson(input) },
      extra_content: providerOptions?.[COMPATIBLE]?.extra_content,
    }));
  const reasoning = parts.find((part) => part.type === "reasoning")?.providerOptions?.[COMPATIBLE];
  return {
    role: "assistant",
    content: said("text") || (calls.length > 0 ? null : ""),
    ...(refuses.no_reasoning && calls.length > 0 && { reasoning_content: "" }),
    // Back under the name that it came by: a server may insist on its own and refuse the other.
    ...(reasoning?.field !== undefined && { [String(reasoning.field)]: said("reasoning") }),
    reasoning_details: reasoning?.details,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

type WireMessage = { role: string; content: string | null };

function toMessages(message: LanguageModelV4Message, refuses: Refusals): WireMessage[] {
  switch (message.role) {
    case "system":
      return [{ role: "system", content: message.content }];
    case "user":
      return [
        {
          role: "user",
          content: message.content.map((part) => (part.type === "text" ? part.text : "")).join(""),
        },
      ];
    case "assistant":
      return [toAssistantMessage(message.content, refuses)];
    case "tool":
      return message.content
        .filter((part) => part.type === "tool-result")
        .map(({ toolCallId, output }) => ({
          role: "tool",
          tool_call_id: toolCallId,
          content: "value" in output ? String(output.value) : "",
        }));
  }
}

/** Several chat templates refuse two user turns in a row, which mail would otherwise make. */
function joinUserTurns(messages: WireMessage[]) {
  const joined: typeof messages = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === "user" && message.role === "user") last.content += `\n\n${message.content}`;
    else joined.push(message);
  }
  return joined;
}

/** What some servers refuse, each with the words of the refusal. */
export const REFUSALS = {
  stream_options: /stream_options/,
  max_tokens: /unsupported.{0,40}max_tokens|use 'max_completion_tokens'/i,
  /** A tool call with no `reasoning_content`, though the model gave none. */
  no_reasoning: /reasoning_content.{0,60}(?:missing|passed back)|missing.{0,20}reasoning_content/i,
};

export type Refusals = Partial<Record<keyof typeof REFUSALS, boolean>>;

export function toChatRequest(model: string, options: LanguageModelV4CallOptions, refuses: Refusals) {
  const { prompt, tools, temperature, topP, maxOutputTokens, responseFormat: format } = options;
  return {
    model,
    stream: true,
    stream_options: refuses.stream_options ? undefined : { include_usage: true },
    temperature,
    top_p: topP,
    [refuses.max_tokens ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    response_format:
      format?.type === "json"
        ? { type: "json_schema", json_schema: { name: format.name, schema: format.schema, strict: true } }
        : undefined,
    tools: tools
      ?.filter((tool) => tool.type === "function")
      .map(({ name, description, inputSchema }) => ({
        type: "function",
        function: { name, description, parameters: inputSchema },
      })),
    messages: joinUserTurns(prompt.flatMap((message) => toMessages(message, refuses))),
  };
}
