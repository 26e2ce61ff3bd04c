import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { Agent, type Dispatcher, type RequestInit, fetch as undiciFetch } from "undici";

// Callers set their own deadlines; undici's five minutes would cut a slow local model short.
export const trusted = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

export type HttpOptions = RequestInit & { dispatcher?: Dispatcher };

/** `fetch` for URLs from the config file. Pass a `guardedDispatcher` for any other. */
export const httpFetch = (url: string | URL, options: HttpOptions = {}) =>
  undiciFetch(url, { dispatcher: trusted, ...options }) as unknown as Promise<Response>;

/** JSON is always UTF-8. Only HTML and XML can name their encoding in the body, where the header does not. */
function declaredEncoding(contentType: string, bytes: Buffer): string | null {
  const [type = ""] = contentType.split(";");
  if (/json/i.test(type)) return null;
  const inHeader = /;\s*charset=["']?([\w:.-]+)/i.exec(contentType)?.[1];
  if (inHeader || !/html|xml/i.test(type)) return normalizeEncoding(inHeader ?? "");
  const opening = bytes.toString("latin1", 0, 1024);
  const inMarkup = /(?:<meta[^>]*charset|^<\?xml[^>]*encoding)=["']?([\w:.-]+)/i.exec(opening)?.[1];
  const encoding = normalizeEncoding(inMarkup ?? "");
  // A declaration that could be read as ASCII was not written in UTF-16, as the HTML standard notes.
  return encoding?.startsWith("utf-16") ? null : encoding;
}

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
  const bytes = Buffer.concat(chunks).subarray(0, maxBytes);
  return legacyHookDecode(bytes, declaredEncoding(contentType ?? "", bytes) ?? "utf-8");
}

/** The wait that a `Retry-After` header asks for, given in seconds or as a date. */
export function retryAfterMs(header: string | null | undefined, now: Date): number | undefined {
  if (!header?.trim()) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - now.getTime() : Number(header) * 1000;
  return ms > 0 && Number.isFinite(ms) ? ms : undefined;
}
