import { sql } from "kysely";
import { z } from "zod";
import { Level } from "../agents/schema.ts";
import type { Core } from "../db/core.ts";
import { conflict, type Problem, type ProblemText } from "../lib/errors.ts";
import { shorten } from "../lib/text.ts";
import { allMembers, type Member } from "./bindings.ts";
import type { Node } from "./nodes.ts";
import { LEADER, roleNames } from "./roles.ts";
import { Coordination, Role, WorkflowConfig } from "./schema.ts";

/** A node with its bindings. */
export interface Team extends Node {
  members: Member[];
  /** The global supervisors of the topologies that hold it. They count as its leaders. */
  overseers: Member[];
}

/** An agent's name or id. */
export const AgentRef = z.union([z.string().min(1).max(100), z.int()]);
export type AgentRef = z.infer<typeof AgentRef>;

/**
 * With a `roster`, the bindings of those ids stand in for the live ones: a run over a topology
 * keeps the hierarchy that it began with, and deleted bindings stay in the table.
 */
export async function boundTo(
  core: Core,
  nodeId: number,
  roster?: number[] | null,
): Promise<Omit<Team, keyof Node>> {
  const holders = core.db.selectFrom("topology_members").select("topology_id").where("node_id", "=", nodeId);
  const bound = await allMembers(core)
    .where((eb) =>
      eb.or([
        eb.and({ entity_type: "NODE", entity_id: nodeId }),
        eb("entity_type", "=", "TOPOLOGY").and("entity_id", "in", holders),
      ]),
    )
    .where(roster ? sql<boolean>`agent_bound.id = any(${roster})` : sql<boolean>`not deleted`)
    .execute();
  return {
    members: bound.filter(({ entity_type }) => entity_type === "NODE"),
    overseers: bound.filter(({ entity_type }) => entity_type === "TOPOLOGY"),
  };
}

export const withMembers = async (core: Core, node: Node, roster?: number[] | null): Promise<Team> => ({
  ...node,
  ...(await boundTo(core, node.id, roster)),
});

export const leaderOf = ({ members }: Pick<Team, "members">) => members.find(({ role }) => role === LEADER);

export const workersOf = ({ members }: Team) => members.filter(({ role }) => role !== LEADER);

/** A name wins over an id, for an agent may be named "7". */
export const findMember = (members: readonly Member[], ref: AgentRef) =>
  members.find(({ name }) => name === ref) ??
  members.find(({ agent_id }) => String(agent_id) === String(ref));

export const listNames = (members: readonly Member[]) =>
  shorten(members.map(({ name }) => name).join(", "), 2000) || "none";

/** The member that `ref` names, or a refusal that lists those that there are. */
export function requireMember(team: Team, ref: AgentRef, refuse: (text: ProblemText) => Problem): Member {
  const member = findMember(team.members, ref);
  if (member) return member;
  throw refuse({
    code: "member_not_found",
    message: `The team "${team.name}" has no member "${ref}".`,
    fix: `Its members are: ${listNames(team.members)}.`,
  });
}

/** Refuses a set of roles that would leave a member with an undefined one, and so with no tool. */
export function requireRolesKept({ name, members }: Team, roles: Role[] = []): void {
  const stranded = members.find(({ role }) => !roleNames(roles).includes(role));
  if (!stranded) return;
  const message = `${stranded.name} still has the role "${stranded.role}" in "${name}".`;
  throw conflict({ code: "role_in_use", message, fix: "Give it another before removing that one." });
}

export const MemberView = z
  .object({
    agentId: z.int(),
    name: z.string(),
    role: z.string(),
    hierarchyLevel: Level,
    lastSeenAt: z.iso.datetime().optional().describe("Its latest heartbeat."),
  })
  .meta({ id: "TeamMember" });

export const TeamView = z
  .object({
    id: z.int(),
    name: z.string(),
    coordination: Coordination,
    description: z.string().optional(),
    templateSource: z.string().optional(),
    roles: z.array(Role).optional(),
    workflowConfig: WorkflowConfig.optional(),
    leader: z.string().nullable(),
    members: z.array(MemberView),
    managed: z.boolean().describe("The config file owns it."),
  })
  .meta({ id: "Team" });
export type TeamView = z.infer<typeof TeamView>;

export const memberView = (member: Member): z.infer<typeof MemberView> => ({
  agentId: member.agent_id,
  name: member.name,
  role: member.role,
  hierarchyLevel: member.hierarchy_level,
  lastSeenAt: member.last_seen_at?.toISOString(),
});

export const teamView = (team: Omit<Team, "overseers">): TeamView => ({
  id: team.id,
  name: team.name,
  coordination: team.coordination,
  description: team.description ?? undefined,
  templateSource: team.template_source ?? undefined,
  roles: team.roles.length > 0 ? team.roles : undefined,
  workflowConfig: team.workflow ?? undefined,
  leader: leaderOf(team)?.name ?? null,
  members: team.members.map(memberView),
  managed: team.managed,
});
