import { hostname } from "node:os";
import { v5 as uuidv5, v7 as uuidv7 } from "uuid";
import { z } from "zod";
import { parseJson } from "../lib/json.ts";
import { nestsDeeperThan } from "../lib/tree.ts";
import { describeFaults, faultsOf } from "../lib/validation.ts";

const MAX_EVENT_SIZE = 1024 * 1024;
/** The most that any reader takes of the log or of a queue at once. */
export const MAX_BATCH_SIZE = 4 * MAX_EVENT_SIZE;
const MAX_EVENT_DEPTH = 32;

export const EventType = z
  .string()
  .max(255)
  .regex(/^[a-z0-9_-]+(?:\.[a-z0-9_-]+)+$/, "Use two or more lower-case words joined by dots.");

export const EventId = z.guid("This must be a UUID.").overwrite((id) => id.toLowerCase());

const Meta = z.record(z.string(), z.unknown()).nullish();
const text = z.string().nullish();
const texts = z.array(z.string()).max(10_000).nullish();

const AgentContext = z.object({
  type: z.enum([
    "claude-code",
    "claude-chat",
    "gemini-cli",
    "gemini-code",
    "letta",
    "agno",
    "smolagent",
    "atomic-agent",
    "custom",
  ]),
  name: text,
  system_prompt: text,
  instance_id: text,
  checkpoint_id: text,
  mcp_servers: texts,
  file_references: texts,
  url_references: texts,
  meta: Meta,
  code_state: z
    .object({ repo_url: text, branch: text, working_diff: text, branch_diff: text, last_commit_hash: text })
    .nullish(),
});

/** Bloodbank's wire format. Parsing fills in what a sender may leave out, so all eight keys are there. */
export const Envelope = z
  .object({
    event_id: EventId.default(() => uuidv7()),
    event_type: EventType,
    timestamp: z.iso
      .datetime({ offset: true, local: true })
      .overwrite((time) => (/(?:Z|[+-]\d\d:\d\d)$/.test(time) ? time : `${time}Z`))
      .default(() => new Date().toISOString()),
    version: z
      .string()
      .max(40)
      .regex(/^1(?:\.|$)/, "Only envelopes of version 1.x can be read.")
      .default("1.0.0"),
    source: z.object({
      host: z.string(),
      type: z.enum(["manual", "agent", "scheduled", "file_watch", "hook"]),
      app: text,
      meta: Meta,
    }),
    correlation_ids: z.array(EventId).max(1000).default([]),
    agent_context: AgentContext.nullable().default(null),
    payload: z.unknown().refine((payload) => payload !== undefined, "This is required."),
  })
  .meta({ id: "Envelope" });
export type Envelope = z.output<typeof Envelope>;
export type EnvelopeInput = z.input<typeof Envelope>;

/** What no retry can mend: it goes straight to the dead letters. */
export class Poison extends Error {}

// In JSON text, U+0000 is this escape behind an even number of backslashes.
const NUL = /(?<!\\)(?:\\\\)*\\u0000/;

/** Reads an envelope from the wire, or throws `Poison` saying what is wrong. */
export function decodeEnvelope(body: Uint8Array | string): Envelope {
  if (Buffer.byteLength(body) > MAX_EVENT_SIZE) throw new Poison("The event is larger than 1 MiB.");
  let value: unknown;
  let json: string;
  try {
    json = typeof body === "string" ? body : new TextDecoder("utf-8", { fatal: true }).decode(body);
    value = parseJson(json);
  } catch {
    throw new Poison("The event is not JSON in UTF-8.");
  }
  if (json.includes("\\u0000") && NUL.test(json)) throw new Poison("The event holds the character U+0000.");
  if (nestsDeeperThan(value, MAX_EVENT_DEPTH))
    throw new Poison(`The event nests more than ${MAX_EVENT_DEPTH} deep.`);
  const { data, error } = Envelope.safeParse(value);
  if (error) throw new Poison(`This is not a valid envelope. ${describeFaults(faultsOf(error))}`);
  return data;
}

export const HOST = hostname();

type EnvelopeOptions = Partial<Omit<EnvelopeInput, "event_type" | "payload" | "source">> & {
  source?: Partial<Envelope["source"]>;
  /** The event that this one answers. Its id comes first among the causes, then its own. */
  cause?: Envelope;
};

export function createEnvelope(
  type: string,
  payload: unknown,
  { source, cause, ...rest }: EnvelopeOptions = {},
): Envelope {
  return Envelope.parse({
    correlation_ids: cause && [cause.event_id, ...cause.correlation_ids].slice(0, 1000),
    ...rest,
    event_type: type,
    source: { host: HOST, type: "manual", app: null, meta: null, ...source },
    payload,
  });
}

const NAMESPACE = "6ba7b812-9dad-11d1-80b4-00c04fd430c8";

/** The same id for the same type and key, so that a repeat is known and a cause can be named. */
export function deterministicId(type: string, key: Record<string, string | number>): string {
  const pairs = Object.keys(key)
    .sort()
    .map((name) => `${name}=${key[name]}`);
  return uuidv5(`bloodbank:${type}:${pairs.join("|")}`.toWellFormed(), NAMESPACE);
}
