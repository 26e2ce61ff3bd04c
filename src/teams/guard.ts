import { forbidden } from "../lib/errors.ts";
import { type Guarded, permits } from "./roles.ts";
import type { Role } from "./schema.ts";

/** A role that a caller holds, with the definitions of the team in which it holds it. */
export interface Membership {
  role: string;
  roles: readonly Role[];
}

export const mayUse = (memberships: readonly Membership[], tool: Guarded) =>
  memberships.some(({ roles, role }) => permits(roles, role, tool));

export function roleForbids(agent: string, memberships: readonly Membership[], tool: Guarded) {
  const held = [...new Set(memberships.map(({ role }) => `"${role}"`))].join(" or ");
  return forbidden({
    code: "role_forbids",
    message: held
      ? `${agent} has the role ${held}, which may not use ${tool.name}.`
      : `${agent} is not a member of the team, and has no role that may use ${tool.name}.`,
  });
}

/** Runs first in every tool that an agent calls, however it is reached. One of its roles must permit it. */
export function guard(agent: string, memberships: readonly Membership[], tool: Guarded): void {
  if (!mayUse(memberships, tool)) throw roleForbids(agent, memberships, tool);
}
