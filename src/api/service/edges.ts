import { z } from "zod";
import type { Tx } from "../../db/core.ts";
import { missing } from "../../db/records.ts";
import { invalidFields } from "../../lib/validation.ts";
import { deleteEdge, insertEdge, readEdges, updateEdge } from "../../teams/edges.ts";
import { getNode } from "../../teams/nodes.ts";
import { Description, EdgeKind, Id } from "../../teams/schema.ts";
import { getTopology, liveTopologies, memberNodes } from "../../teams/topologies.ts";
import { change, operation, unsupported } from "./operation.ts";
import { lockForEdit } from "./topologies.ts";
import { EdgeView, edgeView, GraphView } from "./views.ts";

const EdgeBody = z.object({
  topologyId: Id,
  sourceResourceId: Id,
  targetResourceId: Id,
  relationshipType: EdgeKind.shape.type,
  direction: EdgeKind.shape.direction,
  strength: EdgeKind.shape.strength,
  description: Description.nullish(),
});

const EdgeType = EdgeKind.shape.type.unwrap();

// op-stack's client and its server disagree on these names, so both are taken.
const EdgeName = z.object({
  relationshipId: Id.optional(),
  id: Id.optional().describe("Another name for relationshipId."),
});

const EdgeChanges = EdgeName.extend({
  relationshipType: EdgeType.nullish(),
  type: EdgeType.nullish().describe("Another name for relationshipType."),
  direction: EdgeKind.shape.direction.unwrap().nullish(),
  strength: EdgeKind.shape.strength.unwrap().nullish(),
  description: Description.nullish(),
  status: unsupported("Delete an edge that no longer holds."),
});

async function lockEdge(tx: Tx, workspaceId: string, name: z.infer<typeof EdgeName>) {
  const id = name.relationshipId ?? name.id;
  if (!id) throw invalidFields([{ path: ["relationshipId"], message: "This is required." }]);
  const holder = await liveTopologies(tx, workspaceId)
    .select("id")
    .where("id", "=", tx.db.selectFrom("edges").select("topology_id").where("edges.id", "=", id))
    .executeTakeFirstOrThrow(() => missing("relationship", id));
  return { id, topology: await lockForEdit(tx, workspaceId, holder.id) };
}

export const edgeOperations = [
  change(
    {
      path: "/relationships/create",
      operationId: "createEdge",
      summary: "Say that one node of a topology depends on another",
      input: EdgeBody,
      output: EdgeView,
    },
    async (tx, workspaceId, given) => {
      const {
        topologyId,
        sourceResourceId: source_id,
        targetResourceId: target_id,
        direction,
        strength,
      } = given;
      const edge = { source_id, target_id, type: given.relationshipType, direction, strength };
      const topology = await lockForEdit(tx, workspaceId, topologyId);
      return edgeView(await insertEdge(tx, topology, { ...edge, description: given.description ?? null }));
    },
  ),
  change(
    {
      path: "/relationships/delete",
      operationId: "deleteEdge",
      summary: "Delete an edge",
      input: EdgeName,
      output: z.null(),
    },
    async (tx, workspaceId, name) => {
      const { id, topology } = await lockEdge(tx, workspaceId, name);
      await deleteEdge(tx, topology, id);
      return null;
    },
  ),
  change(
    {
      path: "/relationships/update",
      operationId: "updateEdge",
      summary: "Change an edge",
      input: EdgeChanges,
      output: EdgeView,
    },
    async (tx, workspaceId, given) => {
      const { id, topology } = await lockEdge(tx, workspaceId, given);
      const changes = {
        type: given.relationshipType ?? given.type ?? undefined,
        direction: given.direction ?? undefined,
        strength: given.strength ?? undefined,
        description: given.description,
      };
      return edgeView(await updateEdge(tx, topology, id, changes));
    },
  ),
  operation(
    {
      path: "/relationships/resource/query",
      operationId: "listNodeEdges",
      summary: "List the edges to and from a node, in every topology",
      input: z.object({ resourceId: Id, type: EdgeType.nullish() }),
      output: z.array(EdgeView),
    },
    async (core, workspaceId, { resourceId, type }) => {
      await getNode(core, workspaceId, resourceId);
      const edges = await core.db
        .selectFrom("edges")
        .selectAll()
        .where((eb) => eb("source_id", "=", resourceId).or("target_id", "=", resourceId))
        .where("type", "in", type ? [type] : EdgeType.options)
        .orderBy("id")
        .execute();
      return edges.map(edgeView);
    },
  ),
  operation(
    {
      path: "/relationships/resource/cycle-detection",
      operationId: "detectCycle",
      summary: "Ask whether adding nodes to a topology would make a cycle, or whether a node lies on one",
      input: z.object({
        resourceId: Id.describe("A topology if candidateMemberIds is given, and otherwise a node."),
        candidateMemberIds: z.array(Id).max(1000).nullish(),
      }),
      output: z.object({ hasCycle: z.boolean() }),
    },
    async (core, workspaceId, { resourceId, candidateMemberIds }) => {
      if (candidateMemberIds) await getTopology(core, workspaceId, resourceId);
      for (const id of candidateMemberIds ?? [resourceId]) await getNode(core, workspaceId, id);
      // Topologies do not nest, a node joins one with no edges, and an edge that would close a cycle is refused.
      return { hasCycle: false };
    },
  ),
  operation(
    {
      path: "/topologies/graph/query",
      operationId: "getTopologyGraph",
      summary: "Get a topology's nodes and edges",
      input: z.object({ topologyId: Id, includeRelationships: z.boolean().nullish() }),
      output: GraphView,
    },
    async (core, workspaceId, { topologyId, includeRelationships }) => {
      const topology = await getTopology(core, workspaceId, topologyId);
      const nodes = await memberNodes(core, topologyId)
        .innerJoin("node_types", "node_types.id", "node_type_id")
        .select([
          "nodes.id",
          "nodes.name",
          "status",
          "layer",
          "code as nodeTypeCode",
          "code as typeCode",
          "node_types.name as typeName",
        ])
        .execute();
      const edges = includeRelationships === false ? [] : await readEdges(core, topologyId);
      return GraphView.parse({ topology, nodes, edges: edges.map(edgeView) });
    },
  ),
];
