import { boardTools } from "./board.ts";
import type { TeamTool } from "./definition.ts";
import { mailTools } from "./mail.ts";
import { checkPermission, memberTools } from "./members.ts";
import { teamTools } from "./teams.ts";
import { templateTools } from "./templates.ts";

/** Every team tool. Routes and running agents both go through these, and so through one guard. */
export const TEAM_TOOLS: readonly TeamTool[] = [
  ...boardTools,
  ...mailTools,
  ...memberTools,
  checkPermission(() => TEAM_TOOLS),
  ...teamTools,
  ...templateTools,
];
