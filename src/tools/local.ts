import { own } from "../lib/tree.ts";
import type { Api } from "./http/send.ts";
import { httpTool } from "./http/tool.ts";
import { operationTool } from "./openapi/tools.ts";
import { gives, processesGivenBy } from "./patterns.ts";
import { processTool } from "./process.ts";
import type { ToolCatalog } from "./schema.ts";
import type { Tool } from "./tool.ts";

export const apisOf = ({ tools }: ToolCatalog): Api[] =>
  Object.entries(tools.http).map(([name, api]) => ({
    ...api,
    name,
    allow_private: tools.fetch_url.allow_private,
  }));

/** The tools of APIs and programs that fit any of the patterns. No server need be asked for them. */
export const localTools = (catalog: ToolCatalog, patterns: readonly string[], about?: object): Tool[] => [
  ...apisOf(catalog).flatMap((api) => {
    if (!api.openapi) return gives(patterns, api.name) ? [httpTool(api)] : [];
    // An operation is named exactly in the API's own list, or in the agent's.
    const prefix = `${api.name}.`;
    const named = [
      ...(api.operations ?? []),
      ...patterns.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length)),
    ];
    return (own(catalog.operations, api.name) ?? [])
      .filter(({ id }) => gives(patterns, prefix + id))
      .map((operation) => operationTool({ ...api, operations: named }, operation));
  }),
  ...processesGivenBy(patterns, catalog).map((name) => processTool(catalog, name, about)),
];
