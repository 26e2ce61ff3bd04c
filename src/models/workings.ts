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
  "<|tool_call|>",
  "<function_call>",
  "<function_calls>",
  "<function=",
  "[TOOL_CALLS]",
  "<|python_tag|>",
  "<|tool_call_begin|>",
  "<｜tool▁call▁begin｜>",
  "<|channel|>commentary to=",
];

type Marks = (typeof REASONING_MARKS)[number];

// An answer may well quote a mark or a call, so its code is blanked out before they are looked for.
const FENCED = /```[\s\S]*?```/g;
const INLINE = /`[^`\n]+`/g;
const blank = (code: string) => " ".repeat(code.length);

function asJson(text: string): unknown {
  try {
    return /^\s*[{[]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Where reasoning that has no opening mark ends. A mark between two spaces or two backticks is being talked about. */
function unopenedEnd(text: string, [opening, closing]: Marks): number {
  if (!text.includes(closing) || asJson(text)) return 0;
  const prose = text.replace(FENCED, blank);
  let end = 0;
  for (let at = prose.indexOf(closing); at >= 0; at = prose.indexOf(closing, at + 1)) {
    const around = `${prose[at - 1]}${prose[at + closing.length]}`;
    if (!/^(?: [ .,]|``|""|'')$/.test(around)) end = at + closing.length;
  }
  return prose.lastIndexOf(opening, end) < 0 ? end : 0;
}

function afterReasoning(text: string, marks: Marks): string {
  const [opening, closing] = marks;
  let rest = text.slice(unopenedEnd(text, marks));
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

function withoutLastFence(text: string): string {
  const start = text.endsWith("```") ? text.slice(0, -3).lastIndexOf("```") : -1;
  return start < 0 ? text : text.slice(0, start) + text.slice(start, -3).replace(/^```\w*\n?/, "");
}

/** Whether an answer is really a tool call that was written out. `toolNames` is asked only in doubt. */
export async function isWrittenToolCall(
  answer: string,
  toolNames: () => Promise<string[]>,
): Promise<boolean> {
  // A call comes last. A fence anywhere else holds an example, or a finding.
  const opened = withoutLastFence(answer).trim();
  const prose = opened.replace(FENCED, blank).replace(INLINE, blank);
  const json = asJson(opened);
  if (json ? [json].flat().some(hasOnlyCallKeys) : CALL_MARKS.some((mark) => prose.includes(mark)))
    return true;
  const alone =
    /^\[?([\w.-]+)\([\s\S]*\)\]?$|^(?=\w+$)(\w+_\w+)$|^\{\s*"name"\s*:\s*"([\w.-]+)"\s*\}$/
      .exec(opened)
      ?.slice(1) ?? [];
  const hasArguments = /"(?:arguments|parameters|args|input)"\s*:/.test(prose);
  const inJson = hasArguments
    ? [...prose.matchAll(/"(?:name|tool)"\s*:\s*"([\w.-]+)"/g)].map(([, name]) => name)
    : [];
  const named = [...alone, ...inJson].filter((name) => name !== undefined);
  const names = named.length > 0 ? await toolNames() : [];
  return named.some((name) => names.includes(name));
}
