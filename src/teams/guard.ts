import { forbidden } from "../lib/errors.ts";
import { type Guarded, permits } from "./roles.ts";
import type { Role } from "./schema.ts";

/** A role that a caller holds, with the definitions of the team in which it holds it. */
export interface Standing {
  role: string;
  roles: readonly Role[];
}

export const mayUse = (standings: readonly Standing[], tool: Guarded) =>
  standings.some(({ roles, role }) => permits(roles, role, tool));

/** Runs first in every tool that an agent calls, however it is reached. One standing must permit it. */
export function guard(agent: string, standings: readonly Standing[], tool: Guarded): void {
  if (mayUse(standings, tool)) return;
  const held = [...new Set(standings.map(({ role }) => `"${role}"`))].join(" or ");
  throw forbidden({
    code: "role_forbids",
    message: held
      ? `${agent} has the role ${held}, which may not use ${tool.name}.`
      : `${agent} is not a member of the team, and has no role that may use ${tool.name}.`,
  });
}
