import type { Core } from "../db/core.ts";
import { groupBy, reaches } from "../lib/collections.ts";
import { invalid } from "../lib/errors.ts";
import { bullets, paragraphs, section } from "../lib/prose.ts";
import type { Chart } from "../tasks/store.ts";
import { type Edge, readEdges } from "../teams/edges.ts";
import { readHierarchy } from "../teams/hierarchy.ts";
import type { Node } from "../teams/nodes.ts";
import { memberNodes, type Topology } from "../teams/topologies.ts";

/** What supervisors are told about a node. */
export const describeNode = ({ description, attributes }: Pick<Node, "description" | "attributes">) =>
  paragraphs(
    section("description", description ?? undefined),
    section("attributes", attributes ?? undefined),
  );

function describeEdge(names: Map<number, string>, edge: Edge): string {
  const { source_id, target_id, type, direction, strength, description } = edge;
  const note = description ? `: ${description}` : "";
  return `${names.get(source_id)} depends on ${names.get(target_id)} (${type}, ${direction}, ${strength})${note}`;
}

/** Each node's nearest dependencies among `staffed`: one that has no workers passes its own on. */
function needsAmong(staffed: Set<number>, edges: Edge[]): (id: number) => number[] {
  const from = groupBy(
    edges.filter(({ type }) => type === "DEPENDENCY"),
    (edge) => edge.source_id,
  );
  const targets = (id: number) => from.get(id)?.map((edge) => edge.target_id) ?? [];
  const through = (id: number) => (staffed.has(id) ? [] : targets(id));
  return (id) => (from.has(id) ? [...staffed].filter((other) => reaches(targets(id), other, through)) : []);
}

/** Fixes a topology for one run: its teams, their order, and the bindings that it will keep. */
export async function chartTopology(core: Core, topology: Topology) {
  const { globalSupervisor: supervisor, teams } = await readHierarchy(
    core,
    topology.workspace_id,
    topology.id,
  );
  const staffed = teams.filter(({ workers }) => workers.length > 0);
  if (!supervisor || staffed.length === 0) {
    throw invalid({
      code: "topology_unstaffed",
      message: `The topology "${topology.name}" has ${supervisor ? "no team with a worker" : "no global supervisor"}.`,
      fix: "Bind one.",
    });
  }
  const nodes = await memberNodes(core, topology.id)
    .select(["nodes.id", "description", "attributes"])
    .execute();
  const about = new Map(nodes.map((node) => [node.id, describeNode(node)]));
  const edges = await readEdges(core, topology.id);
  const names = new Map(teams.map(({ nodeId, nodeName }) => [nodeId, nodeName]));
  const needsOf = needsAmong(new Set(staffed.map(({ nodeId }) => nodeId)), edges);

  const chart: Chart = {
    name: topology.name,
    description: topology.description,
    teams: staffed.map(({ nodeId: id, nodeName: name, supervisor: own }) => {
      const touching = edges.filter(({ source_id, target_id }) => source_id === id || target_id === id);
      const briefing = paragraphs(
        about.get(id),
        bullets(
          "Its edges:",
          touching.map((edge) => describeEdge(names, edge)),
        ),
      );
      return { id, name, leader: (own ?? supervisor).boundId, needs: needsOf(id), briefing };
    }),
  };
  const staff = [supervisor, ...staffed.flatMap((team) => [team.supervisor ?? [], team.workers].flat())];
  return {
    chart,
    owner_id: supervisor.boundId,
    roster: staff.map(({ boundId }) => boundId),
    agents: [...new Set(staff.map(({ name }) => name))],
  };
}
