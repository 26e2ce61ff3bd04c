import { stringifyJson } from "../lib/json.ts";
import type { CallOptions, ClientOptions } from "./types.ts";

/** A refusal by the server, or with `status` 0 a failure to reach it. */
export class WatchbillError extends Error {
  override readonly name = "WatchbillError";
  readonly status: number;
  /** Such as `invalid_request`, `invalid_token`, `access_denied` or `unreachable`. */
  readonly code: string;

  constructor(status: number, code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
    this.code = code;
  }
}

export interface Call extends CallOptions {
  method: string;
  path: string;
  body?: unknown;
}

function searchOf(query: Record<string, unknown>): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  return given.length > 0
    ? `?${new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)]))}`
    : "";
}

export const notWatchbill = ({ url, status }: Response) =>
  new WatchbillError(
    status,
    "bad_reply",
    `${url} answered ${status}, and not as Watchbill does. Check the address.`,
  );

async function refusalOf(response: Response): Promise<WatchbillError> {
  const said = (await response.json().catch(() => undefined)) as Record<string, unknown> | null | undefined;
  const message = said?.error_description ?? said?.message;
  if (typeof message !== "string") return notWatchbill(response);
  return new WatchbillError(response.status, String(said?.error ?? said?.code), message);
}

/** Gives a successful response, or throws a `WatchbillError`. */
export async function send(
  { url = "", token, locale, fetch: request = fetch }: ClientOptions,
  call: Call,
): Promise<Response> {
  const { method, path, query = {}, body, signal, lastEventId } = call;
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(locale && { "accept-language": locale }),
    ...(body !== undefined && { "content-type": "application/json" }),
    ...(lastEventId !== undefined && { "last-event-id": String(lastEventId) }),
    ...call.headers,
  };
  const init = { method, headers, signal, body: stringifyJson(body) };
  const response = await request(url.replace(/\/+$/, "") + path + searchOf(query), init).catch(
    (cause: unknown) => {
      signal?.throwIfAborted();
      throw new WatchbillError(0, "unreachable", `Cannot reach the server${url && ` at ${url}`}`, { cause });
    },
  );
  if (!response.ok) throw await refusalOf(response);
  return response;
}
