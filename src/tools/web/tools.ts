import { z } from "zod";
import { guardedDispatcher } from "../../lib/http/address-guard.ts";
import { HttpUrl, parseInput } from "../../lib/validation.ts";
import type { HttpTool, ToolDefinitions } from "../schema.ts";
import { type Tool, toModelSchema } from "../tool.ts";
import { requireListed } from "./hosts.ts";
import { getAsText } from "./page.ts";

type FetchSettings = ToolDefinitions["tools"]["fetch_url"];

const HEADERS = { "user-agent": "Watchbill", accept: "*/*" };

const FetchArguments = z.object({ url: HttpUrl.describe("The full http or https URL.") });
const fetchSchema = toModelSchema(FetchArguments);

export const fetchUrlTool = (
  { allow_private, timeout }: FetchSettings,
  hosts: readonly string[] | undefined,
): Tool => ({
  name: "fetch_url",
  description:
    "Reads a URL with GET. A web page comes back as readable text; JSON, XML and feeds as they are.",
  inputSchema: fetchSchema,
  effect: "read-only",
  scope: "outside",
  timeout,
  call: async (args, { owner, signal }) =>
    getAsText(new URL(parseInput(FetchArguments, args).url), { owner, signal }, (url) => {
      requireListed(hosts, url);
      return { signal, headers: HEADERS, dispatcher: guardedDispatcher(allow_private) };
    }),
});

const HttpArguments = z.object({
  path: z
    .string()
    .max(4000)
    .default("")
    .describe("The path under the API's base, with any query: /items?limit=5"),
});
const httpSchema = toModelSchema(HttpArguments);

function isUnder(base: URL, url: URL): boolean {
  const root = base.pathname.replace(/\/*$/, "/");
  // A server may decode these into a way up that the URL parser did not see.
  const climbs = /(?:^|\/|%2f|%5c)(?:\.|%2e){2}(?:$|\/|;|%2f|%5c)/i.test(url.pathname);
  return url.origin === base.origin && `${url.pathname}/`.startsWith(root) && !climbs;
}

function resolveUnder(base: URL, path: string): URL {
  const root = base.origin + base.pathname.replace(/\/+$/, "");
  const url = new URL(/^(?:https?:)?\/\//i.test(path) ? path : root + path.replace(/^(?![/?]|$)/, "/"), base);
  if (!isUnder(base, url)) throw new Error("The path must stay under this API's base URL.");
  for (const [name, value] of base.searchParams) url.searchParams.set(name, value);
  return url;
}

export function httpTool(name: string, api: HttpTool, { allow_private }: FetchSettings): Tool {
  const base = new URL(api.base_url);
  const own = Object.fromEntries(
    Object.entries(api.headers).map(([header, value]) => [header.toLowerCase(), value]),
  );
  return {
    name,
    description: `${api.description} Sends a GET request to this API and gives the response.`.trim(),
    inputSchema: httpSchema,
    effect: "read-only",
    scope: "outside",
    needsApproval: api.approve,
    approvers: api.approvers,
    timeout: api.timeout,
    async call(args, { owner, signal, markStarted }) {
      const start = resolveUnder(base, parseInput(HttpArguments, args).path);
      await markStarted();
      return getAsText(start, { owner, signal }, (url) =>
        url.origin === base.origin
          ? { signal, headers: { ...HEADERS, ...own } }
          : { signal, headers: HEADERS, dispatcher: guardedDispatcher(allow_private) },
      );
    },
  };
}
