import { matchesGlob, suggest } from "../lib/text.ts";
import type { Fault, Path } from "../lib/tree.ts";
import { HOSTS_NEEDED } from "../tools/web/hosts.ts";
import type { AgentSpec, Definitions } from "./schema.ts";

/** A fault if `name` is given and is not among `known`. */
export function unknownName(kind: string, name: string | undefined, known: string[], path: Path): Fault[] {
  if (!name || known.includes(name)) return [];
  const hint = known.length ? suggest(name, known) : "Define it first.";
  return [{ path, message: `There is no ${kind} "${name}". ${hint}` }];
}

/** The tools that need no server to be asked for its list. */
export const localToolNames = ({ tools }: Definitions) => ["fetch_url", ...Object.keys(tools.http)];

/** The MCP servers that a pattern such as `files.*` reaches. */
export function serversReachedBy(pattern: string, { tools }: Definitions): string[] {
  const [server = "", tool] = pattern.split(".");
  if (tool === undefined && !server.endsWith("*")) return [];
  return Object.keys(tools.mcp).filter((name) => matchesGlob(server, name));
}

/** Whether these patterns give both `fetch_url` and a tool from the config. */
export function needsHosts(patterns: readonly string[], definitions: Definitions): boolean {
  const gives = (name: string) => patterns.some((pattern) => matchesGlob(pattern, name));
  const hasServer = patterns.some((pattern) => serversReachedBy(pattern, definitions).length > 0);
  return gives("fetch_url") && (hasServer || Object.keys(definitions.tools.http).some(gives));
}

export function checkAgent(agent: AgentSpec, definitions: Definitions, path: Path): Fault[] {
  const local = localToolNames(definitions);
  const choices = [...local, ...Object.keys(definitions.tools.mcp).map((server) => `${server}.*`)];
  const exists = (pattern: string) =>
    local.some((name) => matchesGlob(pattern, name)) || serversReachedBy(pattern, definitions).length > 0;
  return [
    ...unknownName("model", agent.model, Object.keys(definitions.models), [...path, "model"]),
    ...(!agent.hosts && needsHosts(agent.tools, definitions)
      ? [{ path: [...path, "tools"], message: HOSTS_NEEDED }]
      : []),
    ...agent.tools.flatMap((pattern, at) =>
      exists(pattern) ? [] : unknownName("tool", pattern, choices, [...path, "tools", at]),
    ),
  ];
}

export function checkDefinitions({ models, tools }: Definitions): Fault[] {
  const faults = Object.entries(models).flatMap(([name, { fallback }]) =>
    unknownName("model", fallback, Object.keys(models), ["models", name, "fallback"]),
  );
  if (Object.hasOwn(tools.http, "fetch_url")) {
    faults.push({
      path: ["tools", "http", "fetch_url"],
      message: "A built-in tool has this name. Choose another.",
    });
  }
  return faults;
}
