import { z } from "zod";
import { type Actor, mayWrite } from "../../access/actor.ts";
import type { Core } from "../../db/core.ts";
import { type Locale, toLocale } from "../../lib/locale.ts";
import { withoutSubscribers } from "../../robots/definition/personal.ts";
import { RobotSpec, RobotStatus } from "../../robots/definition/schema.ts";
import { maskSecrets, showSecrets } from "../../robots/definition/secrets.ts";
import { LastResult, type RobotOverview } from "../../robots/history/overview.ts";
import { Time, timeOrAbsent } from "../http/time.ts";

const identity = { member_id: z.string(), team_id: z.string() };
const activity = {
  running: z.int(),
  max_running: z.int(),
  last_run: Time.optional(),
  next_run: Time.optional(),
  tz: z.string().optional().describe("The zone of its clock."),
  last_result: LastResult.optional(),
};

export const RobotView = RobotSpec.extend({
  ...identity,
  ...activity,
  name: z.string(),
  description: z.string(),
  robot_config: z.record(z.string(), z.unknown()).describe("As it was saved, unknown keys included."),
  managed: z.boolean().describe("The config file owns it."),
  created_at: Time,
  updated_at: Time,
}).meta({ id: "Robot" });
export type RobotView = z.infer<typeof RobotView>;

export const RobotStatusView = z
  .object({
    ...identity,
    ...activity,
    display_name: z.string(),
    bio: z.string().optional(),
    status: RobotStatus,
    running_ids: z.array(z.string()),
  })
  .meta({ id: "RobotStatus" });
export type RobotStatusView = z.infer<typeof RobotStatusView>;

function sharedFields(robot: RobotOverview, asked: Locale | undefined) {
  const { i18n, default_locale, quota, clock } = robot.spec.robot_config;
  const translated = i18n?.[asked ?? toLocale(default_locale)];
  return {
    member_id: robot.member_id,
    team_id: robot.workspace_id,
    display_name: translated?.display_name || robot.spec.display_name,
    bio: translated?.bio || robot.spec.bio,
    running: robot.running_ids.length,
    max_running: quota.max,
    last_run: timeOrAbsent(robot.last_run),
    next_run: timeOrAbsent(robot.next_run),
    tz: clock?.tz,
    last_result: robot.last_result ?? undefined,
  };
}

export const robotStatusView = (robot: RobotOverview, locale: Locale | undefined): RobotStatusView => ({
  ...sharedFields(robot, locale),
  status: robot.status,
  running_ids: robot.running_ids,
});

export function robotView(
  core: Core,
  actor: Actor,
  robot: RobotOverview,
  locale: Locale | undefined,
): RobotView {
  const shared = sharedFields(robot, locale);
  // What the file owns cannot be edited here, so nobody needs its secrets back.
  const fields =
    mayWrite(actor, robot.created_by) && !robot.managed
      ? showSecrets(core.vault, robot.fields)
      : maskSecrets(robot.fields);
  return {
    ...robot.spec,
    ...shared,
    name: robot.member_id,
    description: shared.bio ?? "",
    robot_status: robot.status,
    robot_config:
      (mayWrite(actor, robot.created_by) ? fields : withoutSubscribers(fields)).robot_config ?? {},
    managed: robot.managed,
    created_at: robot.created_at.toISOString(),
    updated_at: robot.updated_at.toISOString(),
  };
}
