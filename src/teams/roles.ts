import { invalid } from "../lib/errors.ts";
import { matchesGlob } from "../lib/text.ts";
import { own } from "../lib/tree.ts";
import type { Tool } from "../tools/tool.ts";
import type { Role } from "./schema.ts";

export const LEADER = "leader";
export const WORKER = "worker";
export const TASK_MANAGER = "task-manager";

/** What the guard needs to know about a tool. */
export interface Guarded extends Pick<Tool, "name" | "effect"> {
  leaderOnly?: boolean;
}

interface Rules extends Pick<Role, "allowedTools" | "deniedTools"> {
  mayRead?: boolean;
}

const STAFFING = ["spawn-team", "spawn-agent", "kill-agent", "delete-team", "assign-role"];

const BUILT_IN: Record<string, Rules> = {
  [LEADER]: { deniedTools: ["claim-task"] },
  [WORKER]: { deniedTools: STAFFING },
  [TASK_MANAGER]: { deniedTools: STAFFING },
  reviewer: {
    allowedTools: ["update-task", "send-message", "poll-inbox", "heartbeat"],
    deniedTools: [...STAFFING, "claim-task"],
    mayRead: true,
  },
};

export const roleNames = (roles: readonly Role[]) => [
  ...new Set([...Object.keys(BUILT_IN), ...roles.map(({ name }) => name)]),
];

export function requireRole(roles: readonly Role[], role: string): void {
  const known = roleNames(roles);
  if (known.includes(role)) return;
  throw invalid({
    code: "unknown_role",
    message: `The team has no role "${role}".`,
    fix: `Choose from: ${known.join(", ")}; or add it to the team's roles.`,
  });
}

/** Whether a role, as a team with these `roles` defines it, may use a tool. */
export function permits(roles: readonly Role[], role: string, tool: Guarded): boolean {
  const defined = roles.find(({ name }) => name === role);
  const hasLists = defined?.allowedTools || defined?.deniedTools;
  const rules: Rules | undefined = hasLists ? defined : (own(BUILT_IN, role) ?? defined);
  if (!rules || (tool.leaderOnly && role !== LEADER)) return false;
  const lists = (patterns: string[] = []) => patterns.some((pattern) => matchesGlob(pattern, tool.name));
  if (lists(rules.deniedTools)) return false;
  return (
    !rules.allowedTools?.length ||
    lists(rules.allowedTools) ||
    (!!rules.mayRead && tool.effect === "read-only")
  );
}

/** Leaders and task-managers hand out work, and may change the status of anyone's. */
export const managesTasks = (role: string) => role === LEADER || role === TASK_MANAGER;
