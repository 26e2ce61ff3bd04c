import { defineTypes } from "../events/registry.ts";
import { FEEDBACK_REQUESTED, FEEDBACK_RESPONSE, FeedbackRequested, FeedbackResponse } from "./schema.ts";

export const feedbackTypes = [
  ...defineTypes("agentforge", [FEEDBACK_REQUESTED], FeedbackRequested),
  ...defineTypes("agentforge", [FEEDBACK_RESPONSE], FeedbackResponse),
];
