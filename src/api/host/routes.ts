import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { stringifyJson } from "../../lib/json.ts";
import { isRecord } from "../../lib/tree.ts";
import { parseInput } from "../../lib/validation.ts";
import { confirmExecution, finishInteraction, interact, replyToTask } from "../../robots/control/interact.ts";
import { getRobot } from "../../robots/definition/store.ts";
import { hostOf } from "../../robots/host/kind.ts";
import { chat } from "../../robots/host/turn.ts";
import type { Engine } from "../../runs/worker/run.ts";
import { ChatMessage } from "../../tasks/schema.ts";
import { askedLocale, body, json, LocaleQuery, problems, router } from "../http/routing.ts";
import { eventStream } from "../http/sse.ts";
import { robotParams as params, UNDER_ROBOT } from "../runs/scopes.ts";
import { MAX_UPLOADS, storeUploadsFor, Upload } from "../triggers/uploads.ts";
import { ChatEvent, streamChat, streamInteraction } from "./stream.ts";
import { CuiMessage, InteractReply, interactReply } from "./views.ts";

const message = z.string().trim().min(1).max(100_000);
const word = z.string().max(100).optional();
const question_id = word.describe(
  "The run's waiting_question_id. If it no longer waits for that, the answer is 409.",
);
const done = json(InteractReply, "What the message came to");

const host = createRoute({
  method: "get",
  path: "/{id}/host",
  operationId: "getHostID",
  summary: "Name the agent that talks to people",
  request: { params },
  responses: {
    200: json(z.object({ assistant_id: z.string(), robot_id: z.string() }), "The host"),
    ...problems(404),
  },
});

const ChatBody = LocaleQuery.extend({
  conversation_id: word,
  messages: z.array(ChatMessage).min(1).max(100).describe("Only the new ones."),
  attachments: z
    .array(z.union([Upload, z.unknown()]))
    .max(MAX_UPLOADS)
    .optional()
    .describe(
      "One with `base64` is a file. Any other is shown as JSON text, and nothing it points to is fetched.",
    ),
});

const isUpload = (attachment: unknown) => isRecord(attachment) && "base64" in attachment;

const talk = createRoute({
  method: "post",
  path: "/{id}/chat",
  operationId: "chat",
  summary: "Talk a request through with the host, before triggering it with the conversation_id",
  request: { params, body: body(ChatBody) },
  responses: {
    200: eventStream("The answer in pieces, then `state` or `error`", ChatEvent),
    ...problems(403, 404, 409, 429),
  },
});

const InteractBody = LocaleQuery.extend({
  message,
  execution_id: word.describe("Left out, a new execution waits to be confirmed."),
  task_id: word,
  question_id,
  source: word,
  action: word.describe("`confirm` starts a confirming execution without asking the host."),
  stream: z.boolean().optional(),
}).meta({ id: "Interact" });

const say = createRoute({
  method: "post",
  path: "/{id}/interact",
  operationId: "interact",
  summary: "Say something to an execution: propose, answer or instruct",
  request: { params, body: body(InteractBody) },
  responses: {
    200: {
      ...done,
      content: { ...done.content, ...eventStream("", z.object({ data: CuiMessage })).content },
    },
    ...problems(403, 404, 409, 429),
  },
});

const confirm = createRoute({
  method: "post",
  path: "/{id}/executions/{exec_id}/confirm",
  operationId: "confirmExecution",
  summary: "Start a confirming execution",
  request: {
    params: UNDER_ROBOT.executionParams,
    body: body(z.object({ message: z.string().max(100_000).optional() })),
  },
  responses: { 200: done, ...problems(403, 404, 409) },
});

const reply = createRoute({
  method: "post",
  path: "/{id}/executions/{exec_id}/tasks/{task_id}/reply",
  operationId: "replyToTask",
  summary: "Answer the question that a task waits on",
  request: {
    params: UNDER_ROBOT.executionParams.extend({ task_id: z.string() }),
    body: body(z.object({ message, question_id })),
  },
  responses: { 200: done, ...problems(403, 404, 409) },
});

export const hostRoutes = (engine: Engine) =>
  router()
    .openapi(host, async (c) => {
      const robot = await getRobot(engine, c.var.actor, c.req.valid("param").id);
      return c.json({ assistant_id: hostOf(robot.spec), robot_id: robot.member_id }, 200);
    })
    .openapi(talk, async (c) => {
      const { conversation_id, messages, attachments = [], locale } = c.req.valid("json");
      const uploads = attachments.filter(isUpload).map((each) => parseInput(Upload, each));
      const files = await storeUploadsFor(engine, c.var.actor, c.req.valid("param").id, uploads);
      const shown = attachments
        .filter((each) => !isUpload(each))
        .map((each) => ({ role: "user" as const, content: `Attached: ${stringifyJson(each)}` }));
      const said = {
        conversation_id,
        messages: [...messages, ...shown, ...files],
        locale: askedLocale(c, locale),
      };
      return streamChat(engine, c.var.actor, await chat(engine, c.var.actor, c.req.valid("param").id, said));
    })
    .openapi(say, async (c) => {
      const { stream, ...said } = c.req.valid("json");
      const locale = askedLocale(c, said.locale);
      const begun = await interact(engine, c.var.actor, c.req.valid("param").id, { ...said, locale });
      if (stream) return streamInteraction(engine, c.var.actor, begun, locale);
      return c.json(
        interactReply(
          await finishInteraction(engine, c.var.actor, begun, { signal: c.req.raw.signal }),
          locale,
        ),
        200,
      );
    })
    .openapi(confirm, async (c) => {
      const confirmed = await confirmExecution(
        engine,
        c.var.actor,
        c.req.valid("param"),
        c.req.valid("json").message,
      );
      return c.json(interactReply(confirmed, askedLocale(c)), 200);
    })
    .openapi(reply, async (c) => {
      const resumed = await replyToTask(engine, c.var.actor, c.req.valid("param"), c.req.valid("json"));
      return c.json(interactReply(resumed, askedLocale(c)), 200);
    });
