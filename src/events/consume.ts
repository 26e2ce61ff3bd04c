import type { StandardSchemaV1 } from "@standard-schema/spec";
import pLimit from "p-limit";
import { z } from "zod";
import { type Clock, later, sleepUntil, systemClock } from "../lib/clock.ts";
import { describeError } from "../lib/errors.ts";
import { redact } from "../lib/redaction.ts";
import { shorten } from "../lib/text.ts";
import { describeFaults } from "../lib/validation.ts";
import { decodeEnvelope, type Envelope, Poison } from "./envelope.ts";
import { EventPattern, typeMatcher } from "./pattern.ts";
import type { Arrival, Consumer, Disposition, QueueBinding, Transport } from "./transport.ts";

export const QueueName = z
  .string()
  .max(200)
  .regex(
    /^services(?:\.[a-z][a-z0-9_]*){2}$/,
    "A queue is named services.<domain>.<service_name>, each part a lower-case letter followed by letters, digits or _.",
  );

export interface HandlerContext extends Omit<Arrival, "body"> {
  /** Publishes on the same transport, and resolves once the event is safely stored. */
  publish(envelope: Envelope): Promise<void>;
  /** Aborts when the consumer stops. A handler that then throws has its event delivered again. */
  signal: AbortSignal;
}

export interface ConsumeOptions<Payload> extends QueueBinding {
  /** Any Standard Schema, such as a Zod one. A payload that fails it is dead-lettered. */
  schema?: StandardSchemaV1<unknown, Payload>;
  /** Events come at least once, so it must be idempotent on `event_id`. */
  handler(payload: Payload, envelope: Envelope, context: HandlerContext): unknown;
  /** Handlers begin in the queue's order, this many at once: 10 unless given. 1 keeps strict order. */
  concurrency?: number;
  clock?: Clock;
}

const RETRY_AFTER_MS = [1000, 2000, 4000, 8000];

export function checkBinding({ queue, types }: QueueBinding): void {
  const wrongName = QueueName.safeParse(queue).error?.issues[0];
  if (wrongName) throw new Error(`"${queue}" is not a valid queue name. ${wrongName.message}`);
  if (!Array.isArray(types) || types.length === 0)
    throw new Error(`List the event types for ${queue}, such as ["execution.*"].`);
  for (const type of types) {
    const wrongType = EventPattern.safeParse(type).error?.issues[0];
    if (wrongType) throw new Error(`"${type}" is not a valid pattern. ${wrongType.message}`);
  }
}

async function validated<Payload>(
  schema: ConsumeOptions<Payload>["schema"],
  payload: unknown,
): Promise<Payload> {
  if (!schema) return payload as Payload;
  const result = await schema["~standard"].validate(payload);
  if (!result.issues) return result.value;
  const faults = result.issues.map(({ message, path = [] }) => ({
    message,
    path: ["payload", ...path.map((key) => (typeof key === "object" ? key.key : key))],
  }));
  throw new Poison(describeFaults(faults));
}

/** `consume()` on a given transport: validation, retries and dead letters are the same on each. */
export async function consumeOn<Payload>(
  transport: Transport,
  options: ConsumeOptions<Payload>,
): Promise<Consumer> {
  checkBinding(options);
  const { queue, types, schema, handler, concurrency = 10, clock = systemClock } = options;
  const isWanted = typeMatcher(types);
  const limit = pLimit(concurrency);
  const stopping = new AbortController();

  async function handle({ body, ...origin }: Arrival, lost: AbortSignal): Promise<Disposition> {
    const signal = stopping.signal;
    const context = {
      ...origin,
      signal,
      publish: (envelope: Envelope) => transport.publish(envelope, { body, ...origin }),
    };
    for (let attempts = 1; !signal.aborted && !lost.aborted; attempts++) {
      try {
        const envelope = decodeEnvelope(body);
        // A broker keeps the bindings of an earlier version of the service.
        if (isWanted(envelope.event_type))
          await handler(await validated(schema, envelope.payload), envelope, context);
        return "done";
      } catch (error) {
        const wait = RETRY_AFTER_MS[attempts - 1];
        if (signal.aborted) break;
        if (error instanceof Poison || wait === undefined)
          return { error: shorten(redact(describeError(error)), 1000), attempts };
        await sleepUntil(clock, later(clock.now(), wait), signal);
      }
    }
    return "return";
  }

  const subscription = await transport.subscribe({ queue, types }, (arrival, lost) =>
    limit(() => handle(arrival, lost)),
  );
  return {
    stop() {
      stopping.abort();
      return subscription.stop();
    },
  };
}
