import { matchesGlob, suggest } from "../lib/text.ts";
import type { Fault, Path } from "../lib/tree.ts";
import { localToolNames, needsHosts, serversReachedBy } from "../tools/patterns.ts";
import { HOSTS_NEEDED } from "../tools/web/hosts.ts";
import type { AgentSpec, Definitions } from "./schema.ts";

/** A fault if `name` is given and is not among `known`. */
export function unknownName(kind: string, name: string | undefined, known: string[], path: Path): Fault[] {
  if (!name || known.includes(name)) return [];
  const hint = known.length ? suggest(name, known) : "Define it first.";
  return [{ path, message: `There is no ${kind} "${name}". ${hint}` }];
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
