import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { readPage } from "../../db/paging.ts";
import { PageQuery, pageOf } from "../../lib/page.ts";
import { seenBy } from "../../robots/definition/personal.ts";
import { Memory } from "../../robots/definition/schema.ts";
import { getRobotEvenIfRetired } from "../../robots/definition/store.ts";
import { memoriesOf } from "../../robots/memory/past.ts";
import { ClockSpec } from "../../robots/schedule/schema.ts";
import { comingSlots } from "../../robots/schedule/slots.ts";
import type { Engine } from "../../runs/worker/run.ts";
import { body, json, listOf, problems, router } from "../http/routing.ts";
import { Time } from "../http/time.ts";
import { robotParams } from "../runs/scopes.ts";

export const MemoryView = Memory.extend({ id: z.int(), execution_id: z.string(), created_at: Time }).meta({
  id: "Memory",
});

const memories = createRoute({
  method: "get",
  path: "/robots/{id}/memories",
  operationId: "listMemories",
  summary: "List what a robot has learned",
  request: { params: robotParams, query: PageQuery },
  responses: { 200: json(pageOf(MemoryView), "Newest first"), ...problems(404) },
});

const slots = createRoute({
  method: "post",
  path: "/clocks/preview",
  operationId: "previewClock",
  summary: "Say when a clock would fire if it were saved now",
  request: { body: body(ClockSpec) },
  responses: { 200: json(listOf(Time), "The next five times; for a daemon, only the first"), ...problems() },
});

export const insightRoutes = (core: Engine) =>
  router()
    .openapi(memories, async (c) => {
      const robot = await getRobotEvenIfRetired(core, c.var.actor, c.req.valid("param").id);
      const page = await readPage(memoriesOf(core, robot).where(seenBy(c.var.actor)), c.req.valid("query"));
      const data = page.data.map((memory) => ({ ...memory, created_at: memory.created_at.toISOString() }));
      return c.json({ ...page, data }, 200);
    })
    .openapi(slots, (c) => {
      const times = comingSlots(c.req.valid("json"), core.clock.now(), 5);
      return c.json({ data: times.map((time) => time.toISOString()) }, 200);
    });
