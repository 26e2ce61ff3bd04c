import { z } from "zod";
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

const MESSAGES = {
  en: {
    waiting_for_more: "The host needs to know more.",
    confirmed: "The run is starting.",
    cancelled: "The request is dropped.",
    resumed: "The run goes on with your answer.",
    adjusted: "The run will see this before its next step.",
  },
  zh: {
    waiting_for_more: "需要更多信息。",
    confirmed: "即将开始执行。",
    cancelled: "请求已取消。",
    resumed: "已收到回复，继续执行。",
    adjusted: "将在下一步之前生效。",
  },
};

export function interactReply(
  { execution, status, reply }: Interaction,
  locale = execution.locale,
): z.infer<typeof InteractReply> {
  const message = MESSAGES[locale][status];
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
