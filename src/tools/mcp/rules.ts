import type { JSONSchema7 } from "@ai-sdk/provider";
import { matchesGlob, suggest } from "../../lib/text.ts";
import { own } from "../../lib/tree.ts";
import { asTypeOf } from "../arguments.ts";
import { limitsOf, patternsOf } from "../limits.ts";
import type { McpServer } from "../schema.ts";
import type { Tool, ToolArguments } from "../tool.ts";

/** A pattern may be written with or without the server's name, as an agent's tools have it. */
export const fitsTool = (server: string, pattern: string, name: string) =>
  matchesGlob(`${server}.${pattern}`, name) ||
  (pattern.startsWith(`${server}.`) && matchesGlob(pattern, name));

const argumentsOf = ({ inputSchema }: Tool) => Object.keys(inputSchema.properties ?? {});

/**
 * A pattern or a name that fits no tool was mistyped, or its tool has changed. Either way that tool
 * would run unchecked, so none of the server's may run.
 */
function requireAllFit(name: string, server: McpServer, tools: Tool[]): void {
  const refuse = (key: unknown, stray: string, choices: string[]) =>
    new Error(
      `tools.mcp.${name}.${key}: "${stray}" fits none of the server's tools, so none may run until it is corrected or removed. ${suggest(stray, choices)}`,
    );
  const names = tools.map((tool) => tool.name.slice(name.length + 1));
  for (const { pattern, path } of patternsOf(server))
    if (!tools.some((tool) => fitsTool(name, pattern, tool.name))) throw refuse(path[0], pattern, names);
  const taken = [...new Set(tools.flatMap(argumentsOf))];
  for (const key of Object.keys(server.fixed)) if (!taken.includes(key)) throw refuse("fixed", key, taken);
}

/** Takes the fixed arguments out of what the model sees, and sets them whatever it gives. */
function withFixed(tool: Tool, all: ToolArguments): Tool {
  const { properties = {}, required } = tool.inputSchema;
  const names = argumentsOf(tool).filter((name) => Object.hasOwn(all, name));
  if (names.length === 0) return tool;
  const fixed = Object.fromEntries(
    names.map((name) => [name, asTypeOf(own(properties, name) as JSONSchema7, all[name])]),
  );
  // Some servers read names without regard to case.
  const isFree = (name: string) => !names.some((each) => each.toLowerCase() === name.toLowerCase());
  const free = <T>(given: Record<string, T>) =>
    Object.fromEntries(Object.entries(given).filter(([name]) => isFree(name)));
  return {
    ...tool,
    inputSchema: { ...tool.inputSchema, properties: free(properties), required: required?.filter(isFree) },
    prepare: async (args) => ({ args: { ...free(args), ...fixed } }),
  };
}

/** A server's tools under the config's `approve`, `read_only`, `max_calls` and `fixed`. */
export function withRules(name: string, server: McpServer, tools: Tool[]): Tool[] {
  requireAllFit(name, server, tools);
  const { approve, read_only, max_calls, fixed } = server;
  return tools.map((tool) => {
    const fits = (pattern: string) => fitsTool(name, pattern, tool.name);
    const reads = read_only === true || (read_only || []).some(fits);
    return {
      ...withFixed(tool, fixed),
      effect: reads ? "read-only" : tool.effect,
      destructive: tool.destructive && !reads && typeof approve !== "boolean",
      needsApproval: Array.isArray(approve) ? !reads && approve.some(fits) : approve,
      limits: limitsOf(`mcp.${name}`, max_calls, fits),
    };
  });
}
