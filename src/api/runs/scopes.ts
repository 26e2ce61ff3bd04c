import type { Context } from "hono";
import { z } from "zod";
import type { Core } from "../../db/core.ts";
import type { ExecutionName } from "../../robots/control/runs.ts";
import { getRobotEvenIfRetired } from "../../robots/definition/store.ts";
import { getExecution } from "../../robots/history/runs.ts";
import type { Env } from "../http/routing.ts";

/** The same routes serve one robot's executions and, by id alone, all of the workspace's. */
export interface Scope {
  path: string;
  /** Keeps the two sets' operation ids apart. */
  word: string;
  params: z.ZodObject;
  executionParams: z.ZodObject;
}

export const robotParams = z.object({ id: z.string().describe("The robot's member_id.") });
const exec_id = z.string();

export const UNDER_ROBOT = {
  path: "/{id}/executions",
  word: "",
  params: robotParams,
  executionParams: robotParams.extend({ exec_id }),
} satisfies Scope;

export const IN_WORKSPACE: Scope = {
  path: "/executions",
  word: "Workspace",
  params: z.object({}),
  executionParams: z.object({ exec_id }),
};

export const nameIn = (c: Context): ExecutionName => ({
  id: c.req.param("id"),
  exec_id: c.req.param("exec_id") ?? "",
});

export async function robotIn(core: Core, c: Context<Env>) {
  const { id } = nameIn(c);
  return id === undefined ? undefined : getRobotEvenIfRetired(core, c.var.actor, id);
}

export const executionIn = async (core: Core, c: Context<Env>) =>
  getExecution(core, c.var.actor, await robotIn(core, c), nameIn(c).exec_id);
