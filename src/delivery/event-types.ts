import { z } from "zod";
import { ownTypes } from "../events/registry.ts";

const subscription_id = z.string();

export const deliveryTypes = [
  ...ownTypes(
    "subscription",
    ["created", "updated", "paused", "rebound", "deleted"],
    z.object({ subscription_id, robot: z.string().nullable() }),
  ),
  ...ownTypes(
    "delivery",
    ["queued", "sent", "retrying", "held", "failed", "cancelled"],
    z.object({ delivery_id: z.string(), subscription_id, execution_id: z.string().nullable() }),
  ),
  ...ownTypes("conversation", ["moved"], z.object({ conversation_canonical_key: z.string() })),
  ...ownTypes("notice", ["raised"], z.object({ robot: z.string(), cause: z.string() })),
];
