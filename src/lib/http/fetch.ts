import { setImmediate as nextTurn } from "node:timers/promises";
import { Agent, type RequestInit, fetch as undiciFetch } from "undici";
import { decodeText } from "../encoding.ts";
import { createMeter, type ReadLimits } from "./limits.ts";

// Every request must bring a signal with its deadline; undici's five minutes would cut a slow local model short.
export const trusted = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

export type HttpOptions = RequestInit & ReadLimits & { signal: AbortSignal };

/** An error is only ever quoted, so its body is cut rather than refused, and its status still counts. */
const MAX_ERROR_SIZE = 64_000;
/** Libraries parse in microtasks, which would take all that has arrived before anything else could run. */
const BYTES_PER_TURN = 16_000;

function limitBody({ status, headers }: Response, limits: ReadLimits) {
  const meter = createMeter(limits, headers.get("content-type"));
  let room = status >= 400 ? MAX_ERROR_SIZE : Infinity;
  let thisTurn = 0;
  return new TransformStream<Uint8Array, Uint8Array>({
    async transform(chunk, body) {
      const excess = meter(chunk);
      if (excess) throw excess;
      body.enqueue(chunk.subarray(0, room));
      room -= chunk.length;
      if (room <= 0) return body.terminate();
      thisTurn += chunk.length;
      if (thisTurn > BYTES_PER_TURN) thisTurn = await nextTurn(0);
    },
  });
}

/** `fetch` with a limit on what is read. Pass a `guardedDispatcher` unless the URL is from the config file. */
export async function httpFetch(url: string | URL, options: HttpOptions): Promise<Response> {
  const response = (await undiciFetch(url, { dispatcher: trusted, ...options })) as unknown as Response;
  if (!response.body) return response;
  // The constructor refuses a status past 599, which some gateways send.
  const init = { status: Math.min(response.status, 599), headers: [...response.headers] };
  return new Response(response.body.pipeThrough(limitBody(response, options)), init);
}

/** `httpFetch` for a library that takes a `fetch`. It must bring the signal, to which `timeoutMs` adds a deadline. */
export const fetchForLibrary = (limits: ReadLimits, timeoutMs?: (init: RequestInit) => number) =>
  ((url: string | URL, init: HttpOptions) => {
    if (!timeoutMs) return httpFetch(url, { ...init, ...limits });
    // Node 20 may collect an `AbortSignal.timeout` that only `any` holds, and then it never fires.
    const late = new AbortController();
    setTimeout(() => late.abort(new Error("it did not answer in time")), timeoutMs(init)).unref();
    return httpFetch(url, { ...init, ...limits, signal: AbortSignal.any([init.signal, late.signal]) });
  }) as typeof fetch;

/** A body as text in its declared charset, reading at most `maxBytes` of it. */
export async function readText(
  body: AsyncIterable<Uint8Array> | null,
  contentType: string | null | undefined,
  maxBytes: number,
): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= maxBytes) break;
  }
  return decodeText(Buffer.concat(chunks).subarray(0, maxBytes), contentType ?? "");
}

/** The wait that a `Retry-After` header asks for, given in seconds or as a date. */
export function retryAfterMs(header: string | null | undefined, now: Date): number | undefined {
  if (!header?.trim()) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - now.getTime() : Number(header) * 1000;
  return ms > 0 && Number.isFinite(ms) ? ms : undefined;
}
