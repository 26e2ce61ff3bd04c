import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import { z } from "zod";
import type { Core } from "../../db/core.ts";
import { mapPage, PageQuery, pageOf } from "../../lib/page.ts";
import { createRobot, deleteRobot, updateRobot } from "../../robots/definition/manage.ts";
import { MemberId, RobotSpec, RobotStatus } from "../../robots/definition/schema.ts";
import { getRobot, type Robot } from "../../robots/definition/store.ts";
import { listRobots, overviewOf } from "../../robots/history/overview.ts";
import { patchOf } from "../http/patch.ts";
import { askedLocale, body, type Env, json, LocaleQuery, problems, router } from "../http/routing.ts";
import { robotParams as params } from "../runs/scopes.ts";
import { RobotStatusView, RobotView, robotStatusView, robotView } from "./views.ts";

const RobotPatch = patchOf(RobotSpec).meta({ id: "RobotPatch" });

const NewRobot = patchOf(RobotSpec)
  .extend({
    display_name: RobotSpec.shape.display_name,
    member_id: MemberId.optional(),
    team_id: z.string().optional(),
  })
  .meta({ id: "NewRobot" });

const list = createRoute({
  method: "get",
  path: "/",
  operationId: "listRobots",
  summary: "List robots",
  request: {
    query: PageQuery.extend({
      ...LocaleQuery.shape,
      status: RobotStatus.optional(),
      keywords: z.string().max(200).optional(),
      team_id: z.string().optional(),
      autonomous_mode: z.stringbool().optional(),
    }),
  },
  responses: { 200: json(pageOf(RobotView), "A page of robots, newest first"), ...problems() },
});

const create = createRoute({
  method: "post",
  path: "/",
  operationId: "createRobot",
  summary: "Make a robot",
  request: { body: body(NewRobot) },
  responses: { 201: json(RobotView, "The new robot"), ...problems(403, 409) },
});

const get = createRoute({
  method: "get",
  path: "/{id}",
  operationId: "getRobot",
  summary: "Read a robot",
  request: { params, query: LocaleQuery },
  responses: { 200: json(RobotView, "The robot"), ...problems(404) },
});

const update = createRoute({
  method: "put",
  path: "/{id}",
  operationId: "updateRobot",
  summary: "Change what is sent; null clears, and robot_config merges",
  request: { params, body: body(RobotPatch) },
  responses: { 200: json(RobotView, "The changed robot"), ...problems(403, 404, 409) },
});

const remove = createRoute({
  method: "delete",
  path: "/{id}",
  operationId: "deleteRobot",
  summary: "Delete a robot that has no run under way",
  request: { params },
  responses: {
    200: json(z.object({ member_id: z.string(), deleted: z.boolean() }), "Deleted"),
    ...problems(403, 404, 409),
  },
});

const status = createRoute({
  method: "get",
  path: "/{id}/status",
  operationId: "getRobotStatus",
  summary: "Say what a robot is doing",
  request: { params, query: LocaleQuery },
  responses: { 200: json(RobotStatusView, "What the robot is doing"), ...problems(404) },
});

const shown = async (core: Core, c: Context<Env>, robot: Robot) =>
  robotView(core, c.var.actor, await overviewOf(core, robot), askedLocale(c));

// A robot is saved as it was sent rather than as it was parsed: no defaults, and unknown keys kept.
export const robotRoutes = (core: Core) =>
  router()
    .openapi(list, async (c) => {
      const page = await listRobots(core, c.var.actor, c.req.valid("query"));
      return c.json(
        mapPage(page, (robot) => robotView(core, c.var.actor, robot, askedLocale(c))),
        200,
      );
    })
    .openapi(create, async (c) => {
      const robot = await createRobot(core, c.var.actor, await c.req.json());
      return c.json(await shown(core, c, robot), 201);
    })
    .openapi(get, async (c) => {
      const robot = await getRobot(core, c.var.actor, c.req.valid("param").id);
      return c.json(await shown(core, c, robot), 200);
    })
    .openapi(update, async (c) => {
      const robot = await updateRobot(core, c.var.actor, c.req.valid("param").id, await c.req.json());
      return c.json(await shown(core, c, robot), 200);
    })
    .openapi(remove, async (c) => {
      const { id } = c.req.valid("param");
      await deleteRobot(core, c.var.actor, id);
      return c.json({ member_id: id, deleted: true }, 200);
    })
    .openapi(status, async (c) => {
      const robot = await getRobot(core, c.var.actor, c.req.valid("param").id);
      return c.json(robotStatusView(await overviewOf(core, robot), askedLocale(c)), 200);
    });
