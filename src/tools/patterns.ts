import { matchesGlob } from "../lib/text.ts";
import type { ToolDefinitions } from "./schema.ts";

/** The tools that need no server to be asked for its list. */
export const localToolNames = ({ tools }: ToolDefinitions) => ["fetch_url", ...Object.keys(tools.http)];

/** The MCP servers that a pattern such as `files.*` reaches. */
export function serversReachedBy(pattern: string, { tools }: ToolDefinitions): string[] {
  const [server = "", tool] = pattern.split(".");
  if (tool === undefined && !server.endsWith("*")) return [];
  return Object.keys(tools.mcp).filter((name) => matchesGlob(server, name));
}

/** Whether these patterns give both `fetch_url` and a tool from the config. */
export function needsHosts(patterns: readonly string[], definitions: ToolDefinitions): boolean {
  const gives = (name: string) => patterns.some((pattern) => matchesGlob(pattern, name));
  const hasServer = patterns.some((pattern) => serversReachedBy(pattern, definitions).length > 0);
  return gives("fetch_url") && (hasServer || Object.keys(definitions.tools.http).some(gives));
}
