import { matchesGlob, suggest } from "../lib/text.ts";
import { canonicalJson, own } from "../lib/tree.ts";
import type { McpConnection } from "./mcp/connection.ts";
import { needsHosts, serversReachedBy } from "./patterns.ts";
import type { McpServer, ToolCatalog } from "./schema.ts";
import type { Tool } from "./tool.ts";
import { fetchUrlTool, httpTool } from "./web/tools.ts";

/** Finds tools by name, and keeps one connection to each MCP server for all runs to share. */
export interface Toolbox {
  /** The tools that fit any of the patterns, in a stable order. `hosts` are those of their agent. */
  find(catalog: ToolCatalog, patterns: readonly string[], hosts?: readonly string[]): Promise<Tool[]>;
  close(): Promise<void>;
}

/**
 * Marks the tools of a server that wait for a person. A pattern that fits none was mistyped, or its
 * tool has been renamed. Either way that tool would run unasked, so none of the server's may run.
 */
function withApprovals(server: string, approve: McpServer["approve"], tools: Tool[]): Tool[] {
  if (typeof approve === "boolean")
    return tools.map((tool) => ({ ...tool, destructive: false, needsApproval: approve }));
  const patterns = [approve ?? []].flat();
  const prefix = `${server}.`;
  // A pattern may be written with or without the server's name, as an agent's tools have it.
  const fits = (pattern: string, { name }: Tool) =>
    matchesGlob(prefix + pattern, name) || (pattern.startsWith(prefix) && matchesGlob(pattern, name));
  const stray = patterns.find((pattern) => !tools.some((tool) => fits(pattern, tool)));
  if (stray) {
    const names = tools.map(({ name }) => name.slice(prefix.length));
    throw new Error(
      `tools.mcp.${server}.approve: "${stray}" fits none of the server's tools, so none may run until it is corrected or removed. ${suggest(stray, names)}`,
    );
  }
  return tools.map((tool) => ({ ...tool, needsApproval: patterns.some((pattern) => fits(pattern, tool)) }));
}

export function createToolbox(): Toolbox {
  const connections = new Map<string, McpConnection>();
  let closed = false;

  async function serverTools(catalog: ToolCatalog, name: string): Promise<Tool[]> {
    const { connectMcp } = await import("./mcp/connection.ts");
    const server = own(catalog.tools.mcp, name);
    if (!server || closed) return [];
    const key = `${name} ${canonicalJson([server, catalog.directory])}`;
    // An earlier definition of this server starts again if a run that began with it calls it.
    for (const [otherKey, other] of connections) {
      if (otherKey !== key && otherKey.startsWith(`${name} `) && !other.isBusy()) await other.close();
    }
    const connection = connections.get(key) ?? connectMcp(name, server, catalog.directory);
    connections.set(key, connection);
    return withApprovals(name, server.approve, await connection.listTools());
  }

  return {
    async find(catalog, patterns, hosts) {
      if (patterns.length === 0) return [];
      const { fetch_url, http } = catalog.tools;
      const servers = new Set(patterns.flatMap((pattern) => serversReachedBy(pattern, catalog)));
      const offered = [
        fetchUrlTool(fetch_url, hosts ?? (needsHosts(patterns, catalog) ? undefined : ["*"])),
        ...Object.entries(http).map(([name, api]) => httpTool(name, api, fetch_url)),
        ...(await Promise.all([...servers].map((name) => serverTools(catalog, name)))).flat(),
      ];
      return (
        offered
          .filter((tool) => patterns.some((pattern) => matchesGlob(pattern, tool.name)))
          // Nobody has chosen a tool that a wildcard took in, and its server may have added it since.
          .map((tool) =>
            tool.destructive && !patterns.includes(tool.name) ? { ...tool, needsApproval: true } : tool,
          )
      );
    },
    async close() {
      closed = true;
      await Promise.all([...connections.values()].map((connection) => connection.close()));
    },
  };
}
