import { sql } from "kysely";
import { z } from "zod";
import { containing } from "../../db/paging.ts";
import { requireEditable } from "../../db/records.ts";
import { disbandTeam } from "../../tasks/departures.ts";
import {
  getNode,
  insertNode,
  liveNodes,
  type NodeFields,
  readNodeTypes,
  updateNode,
} from "../../teams/nodes.ts";
import {
  Attributes,
  CoordinationInput,
  Description,
  EntityName,
  Id,
  Layer,
  toCoordination,
} from "../../teams/schema.ts";
import {
  ById,
  change,
  Keyword,
  operation,
  PageRequest,
  Status,
  servicePage,
  servicePageOf,
  unsupported,
  Versioned,
} from "./operation.ts";
import { NodeView, nodeView } from "./views.ts";

const NodeBody = z.object({
  name: EntityName,
  description: Description.nullish(),
  nodeTypeId: Id.nullish(),
  layer: Layer.nullish(),
  attributes: Attributes.nullish(),
  coordination: CoordinationInput.nullish(),
  agentTeamId: unsupported("Bind agents to the node with agent-bounds/bind."),
});

const toFields = ({
  nodeTypeId,
  coordination,
  agentTeamId: _,
  ...same
}: Partial<z.infer<typeof NodeBody>>): NodeFields => ({
  ...same,
  node_type_id: nodeTypeId ?? undefined,
  coordination: toCoordination(coordination),
});

export const nodeOperations = [
  change(
    {
      path: "/nodes/create",
      operationId: "createNode",
      summary: "Make a node",
      input: NodeBody,
      output: NodeView,
    },
    async (tx, workspaceId, given) =>
      nodeView(await insertNode(tx, workspaceId, { ...toFields(given), name: given.name })),
  ),
  operation(
    { path: "/nodes/get", operationId: "getNode", summary: "Get a node", input: ById, output: NodeView },
    async (core, workspaceId, { id }) => nodeView(await getNode(core, workspaceId, id)),
  ),
  operation(
    {
      path: "/nodes/query",
      operationId: "listNodes",
      summary: "List nodes, by type, layer, status, topology or a keyword in their name or description",
      input: PageRequest.extend({
        keyword: Keyword,
        nodeTypeId: Id.nullish(),
        layer: Layer.or(z.literal("")).nullish(),
        status: Status,
        topologyId: Id.nullish(),
      }),
      output: servicePageOf(NodeView),
    },
    (core, workspaceId, { keyword, nodeTypeId, layer, status, topologyId, ...page }) => {
      const text = sql`concat_ws(' ', name, description)`;
      let found = liveNodes(core, workspaceId).where(text, "ilike", containing(keyword ?? ""));
      if (nodeTypeId) found = found.where("node_type_id", "=", nodeTypeId);
      if (layer) found = found.where("layer", "=", layer);
      if (status) found = found.where("status", "=", status);
      if (topologyId)
        found = found.where(
          "id",
          "in",
          core.db.selectFrom("topology_members").select("node_id").where("topology_id", "=", topologyId),
        );
      return servicePage(found.selectAll().orderBy("id"), page, nodeView);
    },
  ),
  operation(
    {
      path: "/nodes/types/query",
      operationId: "listNodeTypes",
      summary: "List the types of node",
      input: z.object({}),
      output: z.array(z.object({ id: z.int(), code: z.string(), name: z.string() })),
    },
    readNodeTypes,
  ),
  change(
    {
      path: "/nodes/update",
      operationId: "updateNode",
      summary: "Change a node",
      input: Versioned.extend(NodeBody.partial().shape),
      output: NodeView,
    },
    async (tx, workspaceId, { id, version, ...given }) => {
      const node = await getNode(tx, workspaceId, id, true);
      requireEditable("node", node, version);
      return nodeView(await updateNode(tx, node, toFields(given)));
    },
  ),
  change(
    {
      path: "/nodes/delete",
      operationId: "deleteNode",
      summary: "Delete a node with its bindings and edges, and cancel its tasks",
      input: ById,
      output: z.null(),
    },
    async (tx, workspaceId, { id }) => {
      const node = await getNode(tx, workspaceId, id, true);
      requireEditable("node", node);
      await disbandTeam(tx, node);
      return null;
    },
  ),
];
