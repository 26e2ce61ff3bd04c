import { z } from "zod";

const Context = z.record(z.string(), z.unknown());

export const FEEDBACK_REQUESTED = "agent.feedback.requested";
export const FEEDBACK_RESPONSE = "agent.feedback.response";

export const FEEDBACK_ROUTER = { queue: "services.agentforge.feedback_router", types: [FEEDBACK_REQUESTED] };

export const FeedbackRequested = z.object({
  agent_id: z.string().describe("The agent's name."),
  message: z.string(),
  letta_agent_id: z.string().nullish(),
  context: Context.nullish(),
  tags: z.array(z.string()).max(10_000).default([]),
});
export type FeedbackRequested = z.infer<typeof FeedbackRequested>;

export const FeedbackResponse = FeedbackRequested.pick({ agent_id: true, letta_agent_id: true }).extend({
  response: z.string().default(""),
  status: z.enum(["ok", "error"]).default("ok"),
  error_message: z.string().nullish(),
  metadata: Context.default({}),
});
export type FeedbackResponse = z.infer<typeof FeedbackResponse>;

/** The body of the feedback route. */
export const FeedbackAsk = FeedbackRequested.pick({ context: true, tags: true })
  .extend({
    request_id: z.string().min(1).max(200).describe("A repeat joins the first call."),
    message: z.string().min(1).max(100_000),
    correlation_ids: z.array(z.guid()).max(1000).default([]),
  })
  .meta({ id: "FeedbackAsk" });
export type FeedbackAsk = z.infer<typeof FeedbackAsk>;

export const FeedbackAnswer = z
  .object({
    status: z.enum(["ok", "error", "pending"]),
    response: z.string(),
    error_message: z.string().optional(),
    execution_id: z.string(),
    mode: z.enum(["injected", "started"]),
  })
  .meta({ id: "FeedbackAnswer" });
export type FeedbackAnswer = z.infer<typeof FeedbackAnswer>;
