import { z } from "zod";
import { EventPattern } from "./pattern.ts";

/** An event that is taken stays hidden from other consumers this long, unless it is kept. */
export const HOLD_SECONDS = 15;
export const MAX_TAKE_MS = 20_000;

const Ids = z.array(z.int()).max(1000).default([]);

export const Take = z.object({
  types: z.array(EventPattern).max(100),
  limit: z.int().min(0).max(200).describe("0 only declares the queue."),
  wait_ms: z.int().min(0).max(MAX_TAKE_MS).default(0),
});
export type Take = z.infer<typeof Take>;

export const QueueItem = z.object({
  id: z.int(),
  body: z.string(),
  workspace_id: z.string(),
  publisher: z.string().nullable(),
});
export type QueueItem = z.infer<typeof QueueItem>;

export const Settlement = z.object({
  done: Ids,
  keep: Ids.describe("Still in hand."),
  give_back: Ids,
  dead: z
    .array(z.object({ id: z.int(), error: z.string().max(2000), attempts: z.int32().min(1) }))
    .max(1000)
    .default([]),
});
export type Settlement = z.infer<typeof Settlement>;

/** The log's queues, whether reached in the database or over HTTP. */
export interface QueueStore {
  take(queue: string, take: Take, signal: AbortSignal): Promise<QueueItem[]>;
  settle(queue: string, settlement: Settlement): Promise<void>;
}

export const DeadLetter = z
  .object({
    id: z.string(),
    queue: z.string(),
    transport: z.enum(["log", "amqp"]),
    body: z.string(),
    error: z.string(),
    attempts: z.int(),
  })
  .meta({ id: "DeadLetter" });
export type DeadLetter = z.infer<typeof DeadLetter>;

export const DeadLetterList = z.object({ data: z.array(DeadLetter), has_more: z.boolean() });
export type DeadLetterList = z.infer<typeof DeadLetterList>;
