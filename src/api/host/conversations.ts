import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { getRobot } from "../../robots/definition/store.ts";
import { getOwnConversation } from "../../robots/host/conversations.ts";
import { RequestMessage } from "../../runs/schema.ts";
import type { Engine } from "../../runs/worker/run.ts";
import { json, listOf, problems, router } from "../http/routing.ts";
import { robotParams } from "../runs/scopes.ts";

const conversation = createRoute({
  method: "get",
  path: "/robots/{id}/conversations/{conversation_id}",
  operationId: "getConversation",
  summary: "Read the caller's own chat with a robot's host",
  request: { params: robotParams.extend({ conversation_id: z.string() }) },
  responses: {
    200: json(listOf(RequestMessage), "The messages that have been answered, and their answers"),
    ...problems(404),
  },
});

export const conversationRoutes = (core: Engine) =>
  router().openapi(conversation, async (c) => {
    const { id, conversation_id } = c.req.valid("param");
    const robot = await getRobot(core, c.var.actor, id);
    const { messages } = await getOwnConversation(core, c.var.actor, robot, conversation_id);
    return c.json({ data: messages }, 200);
  });
