import { DEFAULT_WORKSPACE as WORKSPACE } from "../access/actor.ts";
import { levelOf } from "../agents/profile.ts";
import { type AgentRow, liveAgents } from "../agents/store.ts";
import type { Tx } from "../db/core.ts";
import { appendEvent } from "../events/append.ts";
import { cancelTasks, dismiss, openTasksOf, removeAgent } from "../tasks/departures.ts";
import {
  allMembers,
  ENTITIES,
  type Entity,
  liveMembers,
  type Member,
  markBindings,
  membersOf,
  ofNode,
  ofTopology,
  restoreBinding,
  retireBindings,
} from "../teams/bindings.ts";
import { liveNodes, type Node, retireNode } from "../teams/nodes.ts";
import { keepPlaces, restorePlaces } from "../teams/retired-places.ts";
import { LEADER, roleNames } from "../teams/roles.ts";
import { liveTopologies, retireTopology, type Topology } from "../teams/topologies.ts";
import type { Change } from "./difference.ts";

// An agent, a team or a topology that leaves the file is put away with what it has, and returns with it.

const TABLES = { agent: "agents", team: "nodes", topology: "topologies" } as const;
type Kind = keyof typeof TABLES;

const counted = (count: number, one: string, many: string) =>
  count === 0 ? [] : [count === 1 ? `1 ${one}` : `${count} ${many}`];

const keptNote = (parts: string[]) =>
  parts.length === 0 ? [] : [`Kept until it is declared again: ${parts.join(", ")}.`];

const retired = (kind: Kind, name: string, notes: string[]): Change => ({
  kind,
  name,
  action: "retired",
  keys: [],
  ...(notes.length > 0 && { note: notes.join(" ") }),
});

/** Puts away the bindings of a locked entity, and says how many the file did not make. */
async function putAwayMembers(tx: Tx, entity: Entity): Promise<string[]> {
  const members = await membersOf(tx, WORKSPACE, entity).execute();
  await retireBindings(tx, members);
  await markBindings(tx, members, { retired: true });
  const { length } = members.filter(({ managed }) => !managed);
  return counted(length, "member added over the API", "members added over the API");
}

/** Standing tasks stay as they are, since nothing reaches the board of a team that is gone. */
export async function putAwayTeam(tx: Tx, node: Node): Promise<Change> {
  const open = await openTasksOf(tx, node.id).execute();
  const ofRuns = open.filter(({ execution_id }) => execution_id);
  await cancelTasks(tx, node, ofRuns);
  const kept = [
    ...(await putAwayMembers(tx, ofNode(node.id))),
    ...counted(open.length - ofRuns.length, "standing task", "standing tasks"),
    ...counted(await keepPlaces(tx, node), "place in a topology", "places in topologies"),
  ];
  await retireNode(tx, node);
  const runs = counted(new Set(ofRuns.map(({ execution_id }) => execution_id)).size, "run", "runs");
  return retired("team", node.name, [
    ...runs.map((some) => `This ends its work for ${some}.`),
    ...keptNote(kept),
  ]);
}

export async function putAwayTopology(tx: Tx, topology: Topology): Promise<Change> {
  const kept = await putAwayMembers(tx, ofTopology(topology.id));
  await retireTopology(tx, topology);
  return retired("topology", topology.name, keptNote(kept));
}

/** Its teams go on without it, so its tasks go back on their boards. */
export async function putAwayAgent(tx: Tx, agent: AgentRow): Promise<Change> {
  const bindings = await liveMembers(tx, WORKSPACE).where("agent_id", "=", agent.id).execute();
  await removeAgent(tx, agent);
  await markBindings(tx, bindings, { retired: true });
  const kept = counted(bindings.length, "membership made over the API", "memberships made over the API");
  return retired("agent", agent.name, keptNote(kept));
}

/** Brings back the last one of this name that the file retired, and gives its id. */
export async function bringBack(tx: Tx, kind: Kind, name: string): Promise<number | undefined> {
  const last = tx.db
    .selectFrom(TABLES[kind])
    .select((eb) => eb.fn.max("id").as("id"))
    .where("workspace_id", "=", WORKSPACE)
    .where("name", "=", name)
    .where("managed", "=", true);
  const row = await tx.db
    .updateTable(TABLES[kind])
    .set({ deleted_at: null })
    .where("id", "=", last)
    .returning("id")
    .executeTakeFirst();
  if (!row) return undefined;
  const payload = { [`${kind}_id`]: row.id, [kind]: name };
  appendEvent(tx, { type: `${kind}.created`, workspaceId: WORKSPACE, payload });
  return row.id;
}

export const retiredMembers = (tx: Tx) =>
  allMembers(tx).where("agent_bound.workspace_id", "=", WORKSPACE).where("retired", "=", true);

/** What has changed since a binding was put away, so that it no longer fits. */
function misfit(member: Member, agent: AgentRow, roles: string[], present: Member[]): string | undefined {
  if (levelOf(agent.spec) !== member.hierarchy_level) return `it is now a ${levelOf(agent.spec)}`;
  if (!roles.includes(member.role)) return `the role "${member.role}" is gone`;
  const leader = member.role === LEADER && present.find(({ role }) => role === LEADER);
  return leader ? `${leader.name} is now the supervisor` : undefined;
}

/** Restores a binding whose entity is there, if it can be. Gives a note if it is lost. */
async function restoreMember(tx: Tx, member: Member): Promise<Change[]> {
  const agent = await liveAgents(tx, WORKSPACE)
    .selectAll()
    .where("id", "=", member.agent_id)
    .forShare()
    .executeTakeFirst();
  const { name, roles = [] } = await ENTITIES[member.entity_type].get(tx, WORKSPACE, member.entity_id, true);
  const present = await membersOf(tx, WORKSPACE, member).execute();
  // The file has filled its own posts by now.
  const isSettled = member.managed || present.some(({ agent_id }) => agent_id === member.agent_id);
  const reason = agent && !isSettled && misfit(member, agent, roleNames(roles), present);
  if (agent && !isSettled && !reason) {
    await restoreBinding(tx, member);
    return [];
  }
  await dismiss(tx, member);
  if (isSettled || reason) await markBindings(tx, [member], { retired: false });
  if (!reason) return [];
  const kind = member.entity_type === "NODE" ? "team" : "topology";
  return [{ kind, name, action: "updated", keys: [], note: `${member.name} does not rejoin it: ${reason}.` }];
}

/** Restores what joined the things that are back. Gives a note for each part that cannot be. */
export async function restoreLinks(tx: Tx): Promise<Change[]> {
  const members = await retiredMembers(tx)
    .where((eb) =>
      eb.or([
        eb("entity_type", "=", "NODE").and("entity_id", "in", liveNodes(tx, WORKSPACE).select("id")),
        eb("entity_type", "=", "TOPOLOGY").and("entity_id", "in", liveTopologies(tx, WORKSPACE).select("id")),
      ]),
    )
    .execute();
  const losses: Change[] = [];
  for (const member of members) losses.push(...(await restoreMember(tx, member)));
  const note = "An edge of a team that is back is left out: it would now close a cycle.";
  for (const { name } of await restorePlaces(tx, WORKSPACE))
    losses.push({ kind: "topology", name, action: "updated", keys: [], note });
  return losses;
}
