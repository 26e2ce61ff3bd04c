import { v5 as uuidv5 } from "uuid";
import { describeError, errorCode } from "../../lib/errors.ts";
import { guardedDispatcher } from "../../lib/http/address-guard.ts";
import { readText } from "../../lib/http/fetch.ts";
import { sendRequest } from "../../lib/http/request.ts";
import { head } from "../../lib/text.ts";
import type { HttpTool } from "../schema.ts";
import { type CallContext, NoAnswer, type ToolResult, textResult } from "../tool.ts";
import { getAsText } from "../web/page.ts";
import type { Method } from "./routes.ts";

/** An API of the config. `allow_private` is for a redirect that leaves it. */
export type Api = HttpTool & { name: string; allow_private: string[] };

export interface ApiRequest {
  method: Method;
  /** With any query. */
  path: string;
  /** In lower case. */
  headers?: Record<string, string>;
  body?: string;
}

const HEADERS = { "user-agent": "Watchbill", accept: "*/*" };
const MAX_ANSWER_SIZE = 2_000_000;
const MAX_SENDS = 3;
/** Faults that come before a byte of the request has left. */
const NEVER_SENT =
  /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|UND_ERR_INVALID_ARG)$|CERT|^UNABLE_TO_/;

class Redirected extends NoAnswer {}

const headersOf = (api: Api, { headers }: ApiRequest): Record<string, string> => ({
  ...HEADERS,
  ...headers,
  ...Object.fromEntries(Object.entries(api.headers).map(([name, value]) => [name.toLowerCase(), value])),
});

/** A GET follows redirects, and the API's headers stay with its origin. */
export const get = (api: Api, url: URL, request: ApiRequest, { owner, signal }: CallContext) =>
  getAsText(url, { owner, signal }, ({ origin }) =>
    origin === url.origin
      ? { signal, headers: headersOf(api, request) }
      : { signal, headers: HEADERS, dispatcher: guardedDispatcher(api.allow_private) },
  );

async function sendOnce(
  api: Api,
  url: URL,
  request: ApiRequest,
  { key, signal }: CallContext,
): Promise<ToolResult> {
  const { method, body } = request;
  const headers = { ...headersOf(api, request), "idempotency-key": uuidv5(key, uuidv5.URL) };
  const response = await sendRequest(url, { method, headers, body, signal }).catch((error: unknown) => {
    if (signal.aborted || NEVER_SENT.test(errorCode(error) ?? "")) throw error;
    throw new NoAnswer(`${api.name} gave no answer: ${describeError(error)}.`);
  });
  const { status } = response;
  // The status has said what became of the request, whatever becomes of the rest.
  const text = await readText(response.body, response.header("content-type"), MAX_ANSWER_SIZE).catch(
    () => undefined,
  );
  const isWhole = text !== undefined && Buffer.byteLength(text) < MAX_ANSWER_SIZE;
  const location = response.header("location");
  if (status === 502 || status === 504)
    throw new NoAnswer(`HTTP ${status}: a gateway got no answer from ${api.name}.`);
  // Many a form answers with one of these once it has done its work.
  if (status === 301 || status === 302)
    throw new Redirected(`HTTP ${status}: a redirect to ${location}, which a ${method} does not follow.`);
  if (status === 307 || status === 308)
    throw new Error(`HTTP ${status}: a redirect to ${location}, which a ${method} does not follow.`);
  if (status >= 400) throw new Error(`HTTP ${status}: ${head(text ?? "", 2000)}`);
  const lines = [
    `HTTP ${status}`,
    location && `Location: ${location}`,
    text,
    !isWhole && "[cut: the rest of the answer was not read]",
  ];
  return textResult(lines.filter(Boolean).join("\n"), !isWhole);
}

/** Any other method. It follows no redirect, and is sent again after a lost answer only if the API honours its key. */
export async function send(
  api: Api,
  url: URL,
  request: ApiRequest,
  context: CallContext,
): Promise<ToolResult> {
  let lost: NoAnswer | undefined;
  for (let sends = 1; ; sends++) {
    try {
      return await sendOnce(api, url, request, context);
    } catch (error) {
      // That a repeat is refused does not say what became of the first.
      if (!(error instanceof NoAnswer)) throw lost ?? error;
      if (!api.idempotent || error instanceof Redirected || sends === MAX_SENDS) throw error;
      lost = error;
    }
  }
}
