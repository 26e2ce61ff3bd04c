import { z } from "zod";
import type { Actor } from "../../access/actor.ts";
import type { Core } from "../../db/core.ts";
import type { Execution } from "../../runs/store.ts";
import { seenBy } from "../definition/personal.ts";
import { liveRobots, type Robot, toRobot } from "../definition/store.ts";

export const ActivityChange = z.enum(["completed", "failed", "cancelled", "started"]);
const CHANGES = ActivityChange.options;

export const ActivityType = z.enum(CHANGES.map((change) => `execution.${change}` as const));

export interface Activity {
  change: z.infer<typeof ActivityChange>;
  at: Date;
  robot: Robot;
  execution: Execution;
}

interface ActivityFilter {
  limit: number;
  since?: Date;
  type?: z.infer<typeof ActivityType>;
}

async function latest(
  core: Core,
  actor: Actor,
  change: Activity["change"],
  { limit, since }: ActivityFilter,
) {
  const time = change === "started" ? "started_at" : "ended_at";
  let query = core.db
    .selectFrom("executions")
    .selectAll()
    .where("workspace_id", "=", actor.workspaceId)
    .where(seenBy(actor))
    .where("robot_id", "in", liveRobots(core, actor.workspaceId).clearSelect().select("id"))
    .where(time, ">=", since ?? new Date(0))
    .orderBy(time, "desc")
    .orderBy("id", "desc")
    .limit(limit);
  if (change !== "started") query = query.where("status", "=", change);
  return (await query.execute()).map((execution) => ({
    change,
    execution,
    at: execution[time] ?? execution.created_at,
  }));
}

/** The starts and ends of the workspace's robots' runs, newest first. */
export async function listActivities(core: Core, actor: Actor, filter: ActivityFilter): Promise<Activity[]> {
  const changes = CHANGES.filter((change) => !filter.type || filter.type === `execution.${change}`);
  const found = (await Promise.all(changes.map((change) => latest(core, actor, change, filter))))
    .flat()
    .sort((a, b) => b.at.getTime() - a.at.getTime() || b.execution.id.localeCompare(a.execution.id))
    .slice(0, filter.limit);
  if (found.length === 0) return [];
  const ids = found.flatMap(({ execution }) => execution.robot_id ?? []);
  const robots = (await liveRobots(core, actor.workspaceId).where("id", "in", ids).execute()).map(toRobot);
  return found.flatMap((activity) =>
    robots.filter(({ id }) => id === activity.execution.robot_id).map((robot) => ({ ...activity, robot })),
  );
}
