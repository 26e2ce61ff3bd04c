import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { type Dispatcher, request } from "undici";
import { trusted } from "./fetch.ts";

export interface PlainRequest {
  method?: "GET" | "POST";
  headers: Record<string, string>;
  body?: string;
  signal: AbortSignal;
  dispatcher?: Dispatcher;
}

export interface PlainResponse {
  status: number;
  header(name: string): string | undefined;
  body: Readable;
}

/**
 * One request, with no redirects followed. Model and tool calls use this rather than `fetch`,
 * whose web streams cost more than all the rest of a step.
 */
export async function sendRequest(url: string | URL, options: PlainRequest): Promise<PlainResponse> {
  const { statusCode, headers, body } = await request(url, { dispatcher: trusted, ...options });
  const header = (name: string) => [headers[name]].flat()[0];
  // Whoever reads the body hears its errors; one that is dropped unread must not raise any.
  body.on("error", () => {});
  // Compression is never asked for, but some servers send it anyway.
  const encoding = header("content-encoding") ?? "";
  const inflate = /gzip|deflate/.test(encoding)
    ? createUnzip
    : encoding === "br"
      ? createBrotliDecompress
      : undefined;
  return { status: statusCode, header, body: inflate ? pipeline(body, inflate(), () => {}) : body };
}
