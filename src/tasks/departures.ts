import { sql } from "kysely";
import { type AgentRow, retireAgent } from "../agents/store.ts";
import type { Tx } from "../db/core.ts";
import { Problem } from "../lib/errors.ts";
import {
  ENTITIES,
  liveMembers,
  type Member,
  membersOf,
  ofNode,
  ofTopology,
  retireBindings,
} from "../teams/bindings.ts";
import { type Node, retireNode } from "../teams/nodes.ts";
import { LEADER } from "../teams/roles.ts";
import { retireTopology, type Topology } from "../teams/topologies.ts";
import type { Task } from "./store.ts";
import { closeTask, nudge, releaseTask } from "./transitions.ts";

// What becomes of bindings and work when a member, a team, a topology or an agent goes.

export const openTasksOf = (tx: Tx, teamId: number) =>
  tx.db
    .selectFrom("tasks")
    .selectAll()
    .where("team_id", "=", teamId)
    .where("ended_at", "is", null)
    .orderBy("id");

/** Ending one task ends its parts, so each is read again when its turn comes. */
async function* stillOpen(tx: Tx, teamId: number, tasks: Task[]): AsyncGenerator<Task> {
  for (const { id } of tasks) yield* await openTasksOf(tx, teamId).where("id", "=", id).execute();
}

/**
 * Unbinds a member of a locked entity and puts its tasks back on the board. A run over a topology
 * keeps its hierarchy and so its owners, unless the dismissal comes from `within` it.
 */
export async function dismiss(tx: Tx, member: Member, within?: Task): Promise<void> {
  await retireBindings(tx, member.deleted ? [] : [member]);
  if (member.role === LEADER) return;
  const owned = await openTasksOf(tx, member.entity_id).where("owner_id", "=", member.id).execute();
  const freed = owned.filter((task) => !task.roster || task.execution_id === within?.execution_id);
  for await (const task of stillOpen(tx, member.entity_id, freed))
    await releaseTask(tx, task, `Its owner ${member.name} left the team, so it is pending again.`, {});
}

/** Cancels these open tasks of a locked team that is going. */
export async function cancelTasks(tx: Tx, node: Node, open: Task[]): Promise<void> {
  const error = `The team "${node.name}" was deleted.`;
  for await (const task of stillOpen(tx, node.id, open)) {
    // Ending a lead may wake its execution, whose lock comes before ours, so its own job does that.
    if (task.duty === "lead") await nudge(tx, [task.id]);
    else await closeTask(tx, task, { status: "cancelled", error }, {});
  }
}

/** Deletes a locked team and cancels its open tasks. */
export async function disbandTeam(tx: Tx, node: Node): Promise<void> {
  await cancelTasks(tx, node, await openTasksOf(tx, node.id).execute());
  await retireBindings(tx, await membersOf(tx, node.workspace_id, ofNode(node.id)).execute());
  await retireNode(tx, node);
}

export async function dissolveTopology(tx: Tx, topology: Topology): Promise<void> {
  await retireBindings(tx, await membersOf(tx, topology.workspace_id, ofTopology(topology.id)).execute());
  await retireTopology(tx, topology);
}

/** Locks a binding's entity and dismisses it, unless someone has meanwhile. */
export async function unbind(tx: Tx, { id, workspace_id, entity_type, entity_id }: Member): Promise<void> {
  await ENTITIES[entity_type].get(tx, workspace_id, entity_id, true).catch((error: unknown) => {
    if (!(error instanceof Problem)) throw error;
  });
  const member = await liveMembers(tx, workspace_id).where("agent_bound.id", "=", id).executeTakeFirst();
  if (member) await dismiss(tx, member);
}

/** Deletes a locked agent with its bindings. */
export async function removeAgent(tx: Tx, agent: AgentRow): Promise<void> {
  await retireAgent(tx, agent.id);
  const bindings = await liveMembers(tx, agent.workspace_id).where("agent_id", "=", agent.id).execute();
  for (const binding of bindings.sort((a, b) => a.entity_id - b.entity_id)) await unbind(tx, binding);
}

/** A run that fixed its hierarchy still sees the changes that it makes itself. */
export async function amendRoster(
  tx: Tx,
  within: Task | undefined,
  change: "append" | "remove",
  member: Member,
) {
  if (!within?.roster || (change === "append" && within.roster.includes(member.id))) return;
  await tx.db
    .updateTable("tasks")
    .set({ roster: sql`${sql.raw(`array_${change}`)}(roster, ${member.id}::bigint)` })
    .where("execution_id", "=", within.execution_id)
    .where("roster", "is not", null)
    .where("ended_at", "is", null)
    .execute();
}
