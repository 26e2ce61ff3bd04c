import { z } from "zod";
import { type Locale, toLocale } from "../../lib/locale.ts";
import { type Activity, ActivityType } from "../../robots/history/activities.ts";
import { describeActivity } from "../../robots/history/display.ts";
import { ExecutionMode } from "../../runs/schema.ts";
import { Time } from "../http/time.ts";

export const ActivityView = z
  .object({
    type: ActivityType,
    robot_id: z.string(),
    robot_name: z.string(),
    execution_id: z.string(),
    executor_mode: ExecutionMode,
    message: z.string(),
    timestamp: Time,
  })
  .meta({ id: "Activity" });

export function activityView(
  { change, at, robot, execution }: Activity,
  asked: Locale | undefined,
): z.infer<typeof ActivityView> {
  const { i18n, default_locale } = robot.spec.robot_config;
  const locale = asked ?? toLocale(default_locale);
  return {
    type: `execution.${change}`,
    robot_id: robot.member_id,
    robot_name: i18n?.[locale]?.display_name || robot.spec.display_name,
    execution_id: execution.id,
    executor_mode: execution.mode,
    message: describeActivity(change, execution, locale),
    timestamp: at.toISOString(),
  };
}
