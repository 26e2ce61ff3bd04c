import type { Tx } from "../db/core.ts";
import { clashOf, type Edge, insertEdge, readEdges } from "./edges.ts";
import { liveNodes, type Node } from "./nodes.ts";
import { addMembers, liveTopologies, memberNodes, type Topology } from "./topologies.ts";

// A retired team's places in topologies that were made over the API. The file lays out its own anew.

declare module "../db/database.ts" {
  interface Tables {
    retired_topology_members: { topology_id: number; node_id: number };
    retired_edges: Edge;
  }
}

/** Keeps a copy of a locked team's places and edges, which retiring it deletes. Gives how many places that is. */
export async function keepPlaces(tx: Tx, { id, workspace_id }: Node): Promise<number> {
  const topologies = liveTopologies(tx, workspace_id).select("id").where("managed", "=", false);
  const places = await tx.db
    .selectFrom("topology_members")
    .select(["topology_id", "node_id"])
    .where("node_id", "=", id)
    .where("topology_id", "in", topologies)
    .execute();
  if (places.length > 0) await tx.db.insertInto("retired_topology_members").values(places).execute();
  await tx.db
    .insertInto("retired_edges")
    .expression(
      tx.db
        .selectFrom("edges")
        .selectAll()
        .where("topology_id", "in", topologies)
        .where((eb) => eb("source_id", "=", id).or("target_id", "=", id)),
    )
    .execute();
  return places.length;
}

/** Puts back the edges whose ends are both members. Says whether all could be. */
async function restoreEdges(tx: Tx, topology: Topology): Promise<boolean> {
  const members = memberNodes(tx, topology.id).select("nodes.id");
  const kept = await tx.db
    .deleteFrom("retired_edges")
    .where("topology_id", "=", topology.id)
    .where("source_id", "in", members)
    .where("target_id", "in", members)
    .returningAll()
    .execute();
  let isWhole = true;
  for (const { id, topology_id, created_at, ...edge } of kept) {
    if (clashOf(await readEdges(tx, topology.id), edge) === "cycle") isWhole = false;
    else await insertEdge(tx, topology, edge);
  }
  return isWhole;
}

/** Puts teams that are back in their places. Gives the topologies where an edge would now close a cycle, and is left out. */
export async function restorePlaces(tx: Tx, workspaceId: string): Promise<Topology[]> {
  const places = await tx.db
    .deleteFrom("retired_topology_members")
    .where("node_id", "in", liveNodes(tx, workspaceId).select("id"))
    .returningAll()
    .execute();
  if (places.length === 0) return [];
  const topologies = await liveTopologies(tx, workspaceId)
    .selectAll()
    .where(
      "id",
      "in",
      places.map(({ topology_id }) => topology_id),
    )
    .orderBy("id")
    .forNoKeyUpdate()
    .execute();
  const incomplete = [];
  for (const topology of topologies) {
    const returning = places.filter(({ topology_id }) => topology_id === topology.id);
    await addMembers(
      tx,
      topology,
      returning.map(({ node_id }) => node_id),
    );
    if (!(await restoreEdges(tx, topology))) incomplete.push(topology);
  }
  return incomplete;
}
