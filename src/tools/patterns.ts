import { matchesGlob } from "../lib/text.ts";
import type { ToolDefinitions } from "./schema.ts";

export const gives = (patterns: readonly string[], name: string) =>
  patterns.some((pattern) => matchesGlob(pattern, name));

/** Those of the sources, each with tools named `SOURCE.TOOL`, that a pattern such as `files.*` reaches. */
export function sourcesReachedBy(pattern: string, sources: string[]): string[] {
  const [source = "", tool] = pattern.split(".");
  if (tool === undefined && !source.endsWith("*")) return [];
  return sources.filter((name) => matchesGlob(source, name));
}

export const serversReachedBy = (pattern: string, { tools }: ToolDefinitions) =>
  sourcesReachedBy(pattern, Object.keys(tools.mcp));

/** A wildcard takes in only a program that is described for a model. An API of the same name comes first. */
export const processesGivenBy = (patterns: readonly string[], { tools, processes }: ToolDefinitions) =>
  Object.entries(processes)
    .filter(([name]) => name !== "fetch_url" && !Object.hasOwn(tools.http, name))
    .filter(([name, { description }]) => patterns.includes(name) || (description && gives(patterns, name)))
    .map(([name]) => name);

export const apisReachedBy = (patterns: readonly string[], { tools }: ToolDefinitions) =>
  Object.entries(tools.http)
    .filter(([name, { openapi }]) =>
      openapi
        ? patterns.some((pattern) => sourcesReachedBy(pattern, [name]).length > 0)
        : gives(patterns, name),
    )
    .map(([name]) => name);

/** Whether these patterns give both `fetch_url` and a tool from the config. */
export const needsHosts = (patterns: readonly string[], definitions: ToolDefinitions) =>
  gives(patterns, "fetch_url") &&
  [
    ...patterns.flatMap((pattern) => serversReachedBy(pattern, definitions)),
    ...apisReachedBy(patterns, definitions),
    ...processesGivenBy(patterns, definitions),
  ].length > 0;
