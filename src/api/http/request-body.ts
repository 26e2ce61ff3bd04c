import type { MiddlewareHandler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { invalid, tooLarge } from "../../lib/errors.ts";
import { parseJson, stringifyJson } from "../../lib/json.ts";
import { nestsDeeperThan } from "../../lib/tree.ts";
import type { Env } from "./routing.ts";

const MIB = 1024 * 1024;
/** An import carries a whole database. */
const largestBodyFor = ({ url }: Request) =>
  new URL(url).pathname.startsWith("/v1/imports/") ? 64 * MIB : MIB;
const MAX_BODY_DEPTH = 32;

const bodyTooLarge = (limit: number) =>
  tooLarge({ code: "body_too_large", message: `The body is larger than ${limit / MIB} MiB.` });

/** The body as it was sent, within the size limit. */
export async function readBytes(request: Request): Promise<Uint8Array> {
  const limit = largestBodyFor(request);
  const declared = Number(request.headers.get("content-length") ?? Number.NaN);
  if (declared > limit) throw bodyTooLarge(limit);
  if (declared >= 0) return new Uint8Array(await request.arrayBuffer());
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > limit) throw bodyTooLarge(limit);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parseBody(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    // The parser's message quotes the body, which may hold a secret.
    throw invalid({ code: "invalid_json", message: "The body is not valid JSON." });
  }
}

/**
 * Reads every body as JSON within the limits, whatever its type says: `curl -d` calls it a form.
 * Both it and the reply go through our codec, since Hono's would round large integers.
 */
export const jsonBodies: MiddlewareHandler<Env> = async (c, next) => {
  const reply = (value: unknown, status?: ContentfulStatusCode) =>
    c.body(stringifyJson(value), status, { "content-type": "application/json" });
  Object.defineProperty(c, "json", { value: reply, configurable: true });
  if (["GET", "HEAD", "DELETE"].includes(c.req.method)) return next();
  c.set("rawBody", await readBytes(c.req.raw));
  const value = parseBody(new TextDecoder().decode(c.var.rawBody).trim() || "{}");
  if (nestsDeeperThan(value, MAX_BODY_DEPTH))
    throw invalid({ code: "body_too_deep", message: `The body nests more than ${MAX_BODY_DEPTH} deep.` });
  c.req.raw.headers.set("content-type", "application/json");
  c.req.json = async <T>() => value as T;
  return next();
};
