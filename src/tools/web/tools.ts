import { z } from "zod";
import { guardedDispatcher } from "../../lib/http/address-guard.ts";
import { HttpUrl, parseInput } from "../../lib/validation.ts";
import type { ToolDefinitions } from "../schema.ts";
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
