import type { MaxCalls, McpServer } from "./schema.ts";
import type { CallLimit } from "./tool.ts";

/** The entries of a source's `max_calls` that a call counts towards. */
export function limitsOf(
  source: string,
  maxCalls: MaxCalls | undefined,
  fits: (pattern: string) => boolean,
): CallLimit[] {
  if (typeof maxCalls === "number") return [{ counter: source, max: maxCalls }];
  return Object.entries(maxCalls ?? {})
    .filter(([pattern]) => fits(pattern))
    .map(([pattern, max]) => ({ counter: `${source} ${pattern}`, max }));
}

/** Every pattern that an API or a server has for its calls, with its place in the config. */
export function patternsOf({
  approve,
  read_only,
  max_calls,
}: Pick<McpServer, "approve" | "read_only" | "max_calls">) {
  const listed = (key: string, given: unknown) =>
    Array.isArray(given) ? given.map((pattern: string, at) => ({ pattern, path: [key, at] })) : [];
  return [
    ...listed("approve", approve),
    ...listed("read_only", read_only),
    ...Object.keys(typeof max_calls === "object" ? max_calls : {}).map((pattern) => ({
      pattern,
      path: ["max_calls", pattern],
    })),
  ];
}
