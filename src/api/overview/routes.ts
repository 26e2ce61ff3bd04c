import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { currentCatalog } from "../../agents/catalog.ts";
import { liveAgents } from "../../agents/store.ts";
import { readChannels } from "../../channels/store.ts";
import { readPage } from "../../db/paging.ts";
import { PageQuery, pageOf } from "../../lib/page.ts";
import { DirectoryEntry, readDirectory } from "../../robots/definition/directory.ts";
import { seenBy } from "../../robots/definition/personal.ts";
import { getRobot, getRobotEvenIfRetired } from "../../robots/definition/store.ts";
import { readStandings } from "../../robots/history/summaries.ts";
import { getOwnConversation } from "../../robots/host/conversations.ts";
import { memoriesOf } from "../../robots/memory/past.ts";
import { ClockSpec } from "../../robots/schedule/schema.ts";
import { comingSlots } from "../../robots/schedule/slots.ts";
import type { Engine } from "../../runs/worker/run.ts";
import { ChatMessage } from "../../tasks/schema.ts";
import { readTaskTree } from "../../tasks/tree.ts";
import { resumableStream } from "../http/resumable.ts";
import { askedLocale, body, json, LocaleQuery, problems, router } from "../http/routing.ts";
import { eventStream } from "../http/sse.ts";
import { Time } from "../http/time.ts";
import { executionIn, IN_WORKSPACE, robotParams } from "../runs/scopes.ts";
import { StepEvent, streamSteps } from "../runs/steps-stream.ts";
import { ChangeEvent, streamChanges } from "./changes-stream.ts";
import { MemoryView, StandingView, TreeTaskView, treeTaskView } from "./views.ts";

const listOf = <S extends z.ZodType>(item: S) => z.object({ data: z.array(item) });

const changes = createRoute({
  method: "get",
  path: "/changes",
  operationId: "streamChanges",
  summary: "Hear which kinds of thing have changed in the workspace",
  responses: {
    200: eventStream("It stays open. After reconnecting, read everything again", ChangeEvent),
    ...problems(429),
  },
});

const directory = createRoute({
  method: "get",
  path: "/directory",
  operationId: "listDirectory",
  summary: "Name every robot, and say which of them the caller may change",
  request: { query: LocaleQuery },
  responses: { 200: json(listOf(DirectoryEntry), "By member_id"), ...problems() },
});

const conversation = createRoute({
  method: "get",
  path: "/robots/{id}/conversations/{conversation_id}",
  operationId: "getConversation",
  summary: "Read the caller's own chat with a robot's host",
  request: { params: robotParams.extend({ conversation_id: z.string() }) },
  responses: {
    200: json(listOf(ChatMessage), "The messages that have been answered, and their answers"),
    ...problems(404),
  },
});

const RobotIds = z
  .string()
  .transform((list) => list.split(","))
  .pipe(z.array(z.string()).max(100))
  .describe("Up to 100 member_ids, split on comma.");

const standings = createRoute({
  method: "get",
  path: "/standings",
  operationId: "listStandings",
  summary: "Give the spend and latest receipts of several robots",
  request: { query: z.object({ robots: RobotIds }) },
  responses: { 200: json(listOf(StandingView), "One for each robot that exists"), ...problems() },
});

const memories = createRoute({
  method: "get",
  path: "/robots/{id}/memories",
  operationId: "listMemories",
  summary: "List what a robot has learned",
  request: { params: robotParams, query: PageQuery },
  responses: { 200: json(pageOf(MemoryView), "Newest first"), ...problems(404) },
});

const tasks = createRoute({
  method: "get",
  path: "/executions/{exec_id}/tasks",
  operationId: "listExecutionTasks",
  summary: "List an execution's tasks, the delegated ones too",
  request: { params: IN_WORKSPACE.executionParams },
  responses: { 200: json(listOf(TreeTaskView), "Those of one parent are in order"), ...problems(404) },
});

const steps = createRoute({
  method: "get",
  path: "/executions/{exec_id}/steps",
  operationId: "streamSteps",
  summary: "Follow an execution's transcript as it is written",
  request: { params: IN_WORKSPACE.executionParams },
  responses: { 200: eventStream("It stays open, and replays nothing", StepEvent), ...problems(404, 429) },
});

const slots = createRoute({
  method: "post",
  path: "/clocks/preview",
  operationId: "previewClock",
  summary: "Say when a clock would fire if it were saved now",
  request: { body: body(ClockSpec) },
  responses: { 200: json(listOf(Time), "The next five times; for a daemon, only the first"), ...problems() },
});

const Names = z.array(z.string());

const choices = createRoute({
  method: "get",
  path: "/choices",
  operationId: "listChoices",
  summary: "Name the agents, models and channels that the workspace may use",
  responses: {
    200: json(z.object({ agents: Names, models: Names, channels: Names }), "Names"),
    ...problems(),
  },
});

/** What a screen needs to show things at a glance. None of these changes anything. */
export const glanceRoutes = (core: Engine) =>
  router()
    .openapi(changes, (c) =>
      resumableStream<z.infer<typeof ChangeEvent>>(core, c, (reader) =>
        streamChanges(core, c.var.actor.workspaceId, reader),
      ),
    )
    .openapi(directory, async (c) =>
      c.json({ data: await readDirectory(core, c.var.actor, askedLocale(c) ?? "en") }, 200),
    )
    .openapi(conversation, async (c) => {
      const { id, conversation_id } = c.req.valid("param");
      const robot = await getRobot(core, c.var.actor, id);
      const { messages } = await getOwnConversation(core, c.var.actor, robot, conversation_id);
      return c.json({ data: messages }, 200);
    })
    .openapi(standings, async (c) =>
      c.json({ data: await readStandings(core, c.var.actor, c.req.valid("query").robots) }, 200),
    )
    .openapi(memories, async (c) => {
      const robot = await getRobotEvenIfRetired(core, c.var.actor, c.req.valid("param").id);
      const page = await readPage(memoriesOf(core, robot).where(seenBy(c.var.actor)), c.req.valid("query"));
      const data = page.data.map((memory) => ({ ...memory, created_at: memory.created_at.toISOString() }));
      return c.json({ ...page, data }, 200);
    })
    .openapi(tasks, async (c) => {
      const tree = await readTaskTree(core, (await executionIn(core, c)).id);
      return c.json({ data: tree.map(treeTaskView) }, 200);
    })
    .openapi(steps, async (c) => {
      const { id } = await executionIn(core, c);
      return resumableStream<z.infer<typeof StepEvent>>(core, c, (reader) => streamSteps(core, id, reader));
    })
    .openapi(slots, (c) => {
      const times = comingSlots(c.req.valid("json"), core.clock.now(), 5);
      return c.json({ data: times.map((time) => time.toISOString()) }, 200);
    })
    .openapi(choices, async (c) => {
      const { workspaceId } = c.var.actor;
      const [agents, { models }, channels] = await Promise.all([
        liveAgents(core, workspaceId).select("name").orderBy("name").execute(),
        currentCatalog(core, workspaceId),
        readChannels(core, workspaceId),
      ]);
      return c.json(
        {
          agents: agents.map(({ name }) => name),
          models: Object.keys(models),
          channels: Object.keys(channels),
        },
        200,
      );
    });
