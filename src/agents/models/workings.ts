// Servers with no parser for a model's template leave its reasoning and its tool calls in the text.

/** How models open and close their reasoning. A template may have put the opening mark in the prompt. */
const REASONING_MARKS = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<thought>", "</thought>"],
  ["<reasoning>", "</reasoning>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|START_THINKING|>", "<|END_THINKING|>"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|channel|>analysis", "<|channel|>final<|message|>"],
] as const;

const CALL_MARKS = [
  "<tool_call>",
  "<function_calls>",
  "<function=",
  "[TOOL_CALLS]",
  "<|python_tag|>",
  "<|tool_call_begin|>",
  "<｜tool▁call▁begin｜>",
  "<|channel|>commentary to=",
];

/** The text with its code blanked out, since an answer may well quote such a mark. */
const withoutCode = (text: string) =>
  text.replace(/```[\s\S]*?```|`[^`\n]+`/g, (code) => " ".repeat(code.length));

function asJson(text: string): unknown {
  try {
    return /^\s*[{[]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function afterReasoning(text: string, [opening, closing]: (typeof REASONING_MARKS)[number]): string {
  let rest = text;
  if (!rest.trimStart().startsWith(opening) && rest.includes(closing) && !asJson(rest)) {
    const prose = withoutCode(rest);
    const end = prose.indexOf(closing);
    if (end >= 0 && prose.lastIndexOf(opening, end) < 0) rest = rest.slice(end + closing.length);
  }
  while (rest.trimStart().startsWith(opening)) {
    const end = rest.indexOf(closing);
    rest = end < 0 ? "" : rest.slice(end + closing.length);
  }
  return rest;
}

/** What a model said once it had done its reasoning. */
export const withoutReasoning = (text: string) => REASONING_MARKS.reduce(afterReasoning, text);

const hasOnlyCallKeys = (value: unknown) =>
  typeof value === "object" &&
  value !== null &&
  /^(?:arguments,name|arguments,id,name|function,(?:id,)?type|tool_calls)$/.test(
    Object.keys(value).sort().join(),
  );

/** Whether an answer is really a tool call that was written out. `toolNames` is asked only in doubt. */
export async function isWrittenToolCall(
  answer: string,
  toolNames: () => Promise<string[]>,
): Promise<boolean> {
  const prose = withoutCode(answer);
  if (CALL_MARKS.some((mark) => prose.includes(mark))) return true;
  // A call comes last, bare or in a fence. JSON elsewhere is an example, or a finding.
  const fence = answer.endsWith("```") ? answer.lastIndexOf("```", answer.length - 4) : -1;
  const last =
    fence < 0
      ? answer
      : answer
          .slice(fence, -3)
          .replace(/^```\w*/, "")
          .trim();
  if (!/[}\]]$/.test(last) || !/"(?:arguments|parameters|args|input)"\s*:/.test(last)) return false;
  if (fence <= 0 && [asJson(last)].flat().some(hasOnlyCallKeys)) return true;
  const named = [...(fence < 0 ? prose : last).matchAll(/"(?:name|tool)"\s*:\s*"([^"]{1,100})"/g)];
  const names = named.length > 0 ? await toolNames() : [];
  return named.some(([, name = ""]) => names.includes(name));
}
