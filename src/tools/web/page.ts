import { readText } from "../../lib/http/fetch.ts";
import { type PlainRequest, type PlainResponse, sendRequest } from "../../lib/http/request.ts";
import { type Asker, offload } from "../../lib/offload/index.ts";
import { head } from "../../lib/text.ts";
import { type ToolResult, textResult } from "../tool.ts";

const MAX_BODY_SIZE = 2_000_000;
const MAX_REDIRECTS = 5;
const TEXTUAL = /^text\/|json|xml|javascript|yaml|csv|^$/;
const SMALL_PAGE = 30_000;

const html = offload<typeof import("./html.ts")>(new URL("./html.ts", import.meta.url));

const pageText = (page: string, url: URL, { owner, signal }: Asker) =>
  html("htmlToText", [page, url.href], { what: "The page", owner, signal, small: page.length < SMALL_PAGE });

async function readableBody(response: PlainResponse, url: URL, asker: Asker): Promise<ToolResult> {
  const type = response.header("content-type")?.split(";")[0]?.toLowerCase() ?? "";
  if (!TEXTUAL.test(type)) {
    response.body.destroy();
    throw new Error(`HTTP ${response.status}: the content is ${type}, which is not text.`);
  }
  let size = 0;
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of response.body) {
      size += chunk.length;
      yield chunk;
    }
  }
  const body = await readText(counted(), response.header("content-type"), MAX_BODY_SIZE + 1);
  const text = type.includes("html") ? await pageText(body, url, asker) : body;
  if (response.status >= 300) throw new Error(`HTTP ${response.status}: ${head(text, 2000)}`);
  if (size <= MAX_BODY_SIZE) return textResult(text);
  return textResult(`${text}\n[cut: only the first 2 MB were read]`, true);
}

/** GETs a URL as readable text. `optionsFor` is asked afresh at each redirect, and may refuse it. */
export async function getAsText(
  start: URL,
  asker: Asker,
  optionsFor: (url: URL) => PlainRequest,
): Promise<ToolResult> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!/^https?:$/.test(url.protocol)) throw new Error("Only http and https URLs can be read.");
    const response = await sendRequest(url, optionsFor(url));
    const location = response.status >= 300 && response.status < 400 && response.header("location");
    if (!location) return readableBody(response, url, asker);
    response.body.destroy();
    url = new URL(location, url);
  }
  throw new Error(`Gave up after ${MAX_REDIRECTS} redirects.`);
}
