import { own } from "../lib/tree.ts";
import { isSafe, parseRoute } from "./http/routes.ts";
import { methodsOf, routesOf, rulesInGeneral } from "./http/rules.ts";
import type { Api } from "./http/send.ts";
import { apisOf, localTools } from "./local.ts";
import { fitsTool } from "./mcp/rules.ts";
import { apisReachedBy, gives, processesGivenBy, serversReachedBy } from "./patterns.ts";
import type { McpServer, ToolCatalog } from "./schema.ts";
import type { Tool } from "./tool.ts";

export interface Reach {
  /** Text that someone else may have written. */
  reads: string[];
  /** With nobody asked. */
  changes: string[];
  sends: string[];
}

const actsUnasked = ({ effect, needsApproval }: Pick<Tool, "effect" | "needsApproval">) =>
  effect !== "read-only" && !needsApproval;

function unaskedRoutes(api: Api): string[] {
  const writes = methodsOf(api).filter((method) => !isSafe(method));
  return routesOf(api).flatMap((each) => {
    const { method: allowed, path = "/*" } = parseRoute(each) ?? {};
    return writes
      .filter(
        (method) =>
          (allowed === method || allowed === "*") && actsUnasked(rulesInGeneral(api, { method, path })),
      )
      .map((method) => `${api.name} (${method} ${path})`);
  });
}

/** No server is started, so a tool counts as one that writes unless the config says otherwise. */
function reachOfServer(name: string, { url, approve, read_only }: McpServer, pattern: string): Reach {
  const tools = `${name}.${pattern.includes(".") ? pattern.slice(pattern.indexOf(".") + 1) : "*"}`;
  const covers = (calls: McpServer["approve"]) =>
    calls === true || (calls || []).some((each) => fitsTool(name, each, tools));
  return {
    reads: [tools],
    changes: covers(approve) || covers(read_only) ? [] : [tools],
    sends: [url ? new URL(url).host : `the MCP server ${name}`],
  };
}

/** What a list of tools lets a model do. It errs towards more. */
export function reachOfTools(catalog: ToolCatalog, patterns: string[], hosts = ["*"]): Reach[] {
  const web = gives(patterns, "fetch_url") ? hosts.map((host) => (host === "*" ? "any web site" : host)) : [];
  const reached = apisReachedBy(patterns, catalog);
  const apis = apisOf(catalog).filter(({ name }) => reached.includes(name));
  const unasked = localTools(catalog, patterns)
    .filter(actsUnasked)
    .map(({ name }) => name);
  const programs = processesGivenBy(patterns, catalog);
  return [
    { reads: web, changes: [], sends: web },
    ...apis.map((api) => ({
      reads: [`the API ${api.name}`],
      changes: api.openapi ? unasked.filter((name) => name.startsWith(`${api.name}.`)) : unaskedRoutes(api),
      sends: [new URL(api.base_url).host],
    })),
    ...programs.map((name) => {
      const { read_only, approve = !patterns.includes(name), input } = own(catalog.processes, name) ?? {};
      const program = `the program ${name}`;
      return {
        reads: [program],
        changes: read_only || approve ? [] : [program],
        sends: input ? [program] : [],
      };
    }),
    ...patterns.flatMap((pattern) =>
      Object.entries(catalog.tools.mcp)
        .filter(([name]) => serversReachedBy(pattern, catalog).includes(name))
        .map(([name, server]) => reachOfServer(name, server, pattern)),
    ),
  ];
}
