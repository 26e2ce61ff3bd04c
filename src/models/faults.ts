import { APICallError } from "@ai-sdk/provider";
import { z } from "zod";
import { describeError } from "../lib/errors.ts";
import { retryAfterMs } from "../lib/http/fetch.ts";
import { limitBehind } from "../lib/http/limits.ts";
import { redact } from "../lib/redaction.ts";
import { oneLine, shorten } from "../lib/text.ts";
import { isRecord } from "../lib/tree.ts";
import type { NamedModel } from "./choice.ts";
import type { Usage } from "./reply.ts";

export const FaultKind = z.enum([
  "rate_limit",
  "unavailable",
  "stalled",
  "empty",
  "context",
  "rejected",
  "filtered",
  "auth",
  "quota",
  "not_found",
]);
export type FaultKind = z.infer<typeof FaultKind>;

const WHAT_HAPPENED: Record<FaultKind, string> = {
  rate_limit: "is rate limited",
  unavailable: "is unavailable",
  stalled: "timed out",
  empty: "gave an empty reply",
  context: "cannot fit the conversation in its context window",
  rejected: "rejected the request",
  filtered: "withheld its reply under a content filter",
  auth: "refused the API key",
  quota: "has no quota or credit left",
  not_found: "was not found (check its model and base_url)",
};

/** A model call that gave no usable reply, by kind, so that callers need not know providers. */
export class ModelFault extends Error {
  readonly kind: FaultKind;
  readonly retryAfterMs: number | undefined;
  readonly concernsTools: boolean;
  readonly concernsImages: boolean;
  /** What the provider said, made safe to show. */
  readonly detail: string;
  /** No call was made, because others have just met this fault. */
  uncalled = false;
  /** What the call cost all the same. */
  usage?: Usage;

  constructor(model: NamedModel, kind: FaultKind, detail = "", retryAfterMs?: number) {
    const said = detail && `: ${shorten(oneLine(redact(detail)), 400).replace(/\.$/, "")}`;
    super(`Model "${model.name}" (${model.provider}, ${model.model}) ${WHAT_HAPPENED[kind]}${said}.`);
    this.kind = kind;
    this.detail = said.slice(2);
    this.concernsTools = /tool|function/i.test(detail);
    this.concernsImages = /image|vision|multi-?modal|HTTP 413/i.test(detail);
    this.retryAfterMs = retryAfterMs;
  }
}

/** Faults that lie with the provider, and that time may mend. */
export const isPassing = ({ kind }: ModelFault) => ["rate_limit", "unavailable", "stalled"].includes(kind);

const CONTEXT =
  /context.{0,12}(?:length|window|size|exceed)|prompt is too long|too many tokens|token count.{0,40}exceeds/i;
// Some providers report a spent account as a 429 or a 400, which no retry will mend.
const SPENT = /insufficient[_ ](?:quota|balance|credits)|credit balance is too low/i;
const BAD_KEY = /API[_ ]key[_ ](?:not valid|invalid)/i;
// Ollama says so with a 400, OpenRouter with a 404 and llama.cpp with a 500.
const NO_TOOLS = /support (?:tool|function)|tools param requires|tool.choice.{0,10} requires/i;
// OpenRouter says so with a 404, and llama.cpp and Ollama with a 500.
const NO_IMAGES = /image input/i;

/** What an error inside a stream would have been as a status, by the names that providers give it. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/rate_limit|resource_exhausted/i, 429],
  [/authentication|invalid_api_key|permission/i, 401],
  [/not_found/i, 404],
  [/request_too_large/i, 413],
  [/invalid_(?:request|argument|prompt)/i, 400],
];

function kindOf(status: number | undefined, text: string): FaultKind {
  if (status === 402 || SPENT.test(text)) return "quota";
  if (status === 429) return "rate_limit";
  if (status === 413 || CONTEXT.test(text)) return "context";
  if (NO_TOOLS.test(text) || NO_IMAGES.test(text)) return "rejected";
  if (status === 401 || status === 403 || BAD_KEY.test(text)) return "auth";
  if (status === 404 || status === 405 || (status && status >= 300 && status < 400)) return "not_found";
  const passing = status === undefined || status < 400 || status >= 500 || status === 408 || status === 409;
  return passing ? "unavailable" : "rejected";
}

/** The sentence in an error's body, wherever this server puts it. */
function messageIn(body: string): string {
  try {
    const { error, message, detail } = [JSON.parse(body)].flat()[0];
    return [error?.message, error, message, detail].find((each) => typeof each === "string") ?? body;
  } catch {
    return body;
  }
}

/** An error sent inside a stream arrives as the provider's own object, or as its driver's wrapping of that. */
function faultInStream(model: NamedModel, error: Record<string, unknown>): ModelFault {
  const { statusCode, code, type, status, message } = error;
  const names = [type, code, status].filter((name) => typeof name === "string").join(" ");
  const given = [statusCode, code, status].map(Number).find((number) => number >= 400 && number < 600);
  const named = STATUS_BY_NAME.find(([pattern]) => pattern.test(names))?.[1];
  const said = typeof message === "string" ? message : JSON.stringify(error);
  return new ModelFault(model, kindOf(named ?? given, `${names} ${said}`), said);
}

export function toModelFault(model: NamedModel, error: unknown, now: Date): ModelFault {
  if (error instanceof ModelFault) return error;
  const limit = limitBehind(error);
  if (limit) return new ModelFault(model, "rejected", limit.message);
  if (!APICallError.isInstance(error)) {
    if (isRecord(error) && (!(error instanceof Error) || "statusCode" in error))
      return faultInStream(model, error);
    const text = describeError(error);
    return new ModelFault(model, kindOf(undefined, text), text);
  }
  const { statusCode, responseBody = "", responseHeaders: headers = {} } = error;
  const said = messageIn(responseBody) || describeError(error);
  const wait = Number(headers["retry-after-ms"]) || retryAfterMs(headers["retry-after"], now);
  const kind = kindOf(statusCode, `${error.message} ${responseBody}`);
  return new ModelFault(model, kind, statusCode ? `HTTP ${statusCode}, ${said}` : said, wait);
}
