import { z } from "zod";
import { INTERACTION_TEXTS } from "../../lib/texts/host.ts";
import { type Interaction, InteractionStatus } from "../../robots/control/interact.ts";

export const InteractReply = z
  .object({
    execution_id: z.string(),
    status: InteractionStatus,
    message: z.string(),
    chat_id: z.string(),
    reply: z.string().describe("The host's words, or else the message."),
    wait_for_more: z.boolean(),
  })
  .meta({ id: "InteractReply" });

export function interactReply(
  { execution, status, reply }: Interaction,
  locale = execution.locale,
): z.infer<typeof InteractReply> {
  const message = INTERACTION_TEXTS[locale][status];
  return {
    execution_id: execution.id,
    status,
    message,
    chat_id: `robot_${execution.robot}_${execution.id}`,
    reply: reply ?? message,
    wait_for_more: status === "waiting_for_more",
  };
}

const Failed = z.object({ status: z.literal("error"), error: z.string() });

/** CUI's form: each is a bare `data:` line. */
export const CuiMessage = z
  .union([
    z.object({
      type: z.literal("text"),
      message_id: z.string(),
      delta: z.literal(true),
      props: z.object({ content: z.string() }),
    }),
    z.object({ type: z.literal("error"), props: z.object({ message: z.string() }) }),
    z.object({
      type: z.literal("event"),
      props: z.object({ event: z.literal("interact_done"), data: z.union([InteractReply, Failed]) }),
    }),
  ])
  .meta({ id: "CuiMessage" });
export type CuiMessage = z.infer<typeof CuiMessage>;
