import { z } from "zod";
import { secret } from "../lib/secret-fields.ts";
import { HttpHeaders, HttpUrl } from "../lib/validation.ts";
import type { Attachment } from "../runs/schema.ts";

/** What a personal robot knows of one subscriber: the values of its `settings`, and `tz`. */
export const PersonalSettings = z.record(z.string().max(64), z.string().min(1).max(500));
export type PersonalSettings = z.infer<typeof PersonalSettings>;

/** Where a robot's results, or a workspace's notices, are to go. */
export const Destination = z.object({
  channel: z.string().min(1),
  to: z.string().min(1).max(320).optional().describe("A chat id, user id or mailbox."),
  owner: z
    .string()
    .min(1)
    .max(320)
    .optional()
    .describe("A platform user id. The default is the robot's creator."),
  with: PersonalSettings.optional().describe("For a personal robot: this subscriber's settings and tz."),
});
export type Destination = z.infer<typeof Destination>;

const targetsOf = <T extends z.ZodType>(target: T) =>
  z.object({ enabled: z.boolean().default(true), targets: z.array(target).max(50).default([]) }).optional();

export const WebhookTarget = z.object({
  url: secret(HttpUrl),
  method: z.enum(["POST", "PUT", "PATCH"]).default("POST"),
  headers: HttpHeaders.optional(),
  secret: secret(z.string().max(1000)).optional(),
});
export type WebhookTarget = z.infer<typeof WebhookTarget>;

export const ProcessTarget = z.object({
  process: z.string(),
  args: z.array(z.unknown()).max(100).optional(),
});
export type ProcessTarget = z.infer<typeof ProcessTarget>;

/** `robot_config.delivery`: targets that belong to one robot and need no channel. */
export const Targets = z.object({
  email: targetsOf(
    z.object({
      to: z.array(z.email()).min(1).max(50),
      subject: z.string().optional(),
      template: z.string().optional(),
    }),
  ),
  webhook: targetsOf(WebhookTarget),
  process: targetsOf(ProcessTarget),
});
export type Targets = z.infer<typeof Targets>;

export const PauseReason = z.enum([
  "bot_removed",
  "chat_gone",
  "owner_left",
  "user_unreachable",
  "forbidden",
  "credentials",
]);
export type PauseReason = z.infer<typeof PauseReason>;

export const PauseNotice = z
  .object({
    type: z.literal("rebind_required"),
    subscription_id: z.string(),
    robot: z.string().nullable(),
    reason: PauseReason,
    action: z.string(),
    message: z.string(),
  })
  .meta({ id: "PauseNotice" });
export type PauseNotice = z.infer<typeof PauseNotice>;

export const SubscriptionStatus = z.enum(["active", "paused"]);
export type SubscriptionStatus = z.infer<typeof SubscriptionStatus>;

/** A reply answers a chat command. */
export const DeliveryKind = z.enum(["result", "notice", "reply"]);
export type DeliveryKind = z.infer<typeof DeliveryKind>;

export const DeliveryStatus = z.enum(["pending", "sent", "held", "failed", "cancelled"]);
export type DeliveryStatus = z.infer<typeof DeliveryStatus>;

/** All that a send needs, stored with the delivery so that a retry never reruns the model. */
export interface DeliveryContent {
  robot: string;
  /** Markdown for a result, and otherwise plain text. */
  text: string;
  summary: string;
  trigger_type?: string;
  /** `readAttachment` gives the bytes of each. */
  attachments?: Attachment[];
  /** A notice's kind. */
  cause?: string;
}
