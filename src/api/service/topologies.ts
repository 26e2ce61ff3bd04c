import { sql } from "kysely";
import { z } from "zod";
import type { Core, Tx } from "../../db/core.ts";
import { containing } from "../../db/paging.ts";
import { missing, requireEditable } from "../../db/records.ts";
import { dissolveTopology } from "../../tasks/departures.ts";
import { Description, EntityName, Id } from "../../teams/schema.ts";
import {
  addMembers,
  getTopology,
  insertTopology,
  liveTopologies,
  memberNodes,
  removeMembers,
  updateTopology,
} from "../../teams/topologies.ts";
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
import { NodeView, nodeView, TopologyView, topologyView } from "./views.ts";

const TopologyBody = z.object({
  name: EntityName,
  description: Description.nullish(),
  coordinatorAgentId: unsupported("Bind a global supervisor with agent-bounds/bind."),
});
const Members = z.object({ topologyId: Id, nodeIds: z.array(Id).max(10_000) });

const counted = (core: Core, workspaceId: string) =>
  liveTopologies(core, workspaceId)
    .selectAll()
    .select(
      sql<number>`(select count(*) from topology_members where topology_id = topologies.id)`.as("members"),
    );

const show = async (core: Core, workspaceId: string, { id }: { id: number }) =>
  topologyView(
    await counted(core, workspaceId)
      .where("id", "=", id)
      .executeTakeFirstOrThrow(() => missing("topology", id)),
  );

export async function lockForEdit(tx: Tx, workspaceId: string, id: number, version?: number | null) {
  const topology = await getTopology(tx, workspaceId, id, true);
  requireEditable("topology", topology, version);
  return topology;
}

const changeMembers = (verb: string, apply: typeof addMembers, summary: string) =>
  change(
    {
      path: `/topologies/members/${verb}`,
      operationId: `${verb}TopologyMembers`,
      summary,
      input: Members,
      output: z.null(),
    },
    async (tx, workspaceId, { topologyId, nodeIds }) => {
      await apply(tx, await lockForEdit(tx, workspaceId, topologyId), nodeIds);
      return null;
    },
  );

export const topologyOperations = [
  change(
    {
      path: "/topologies/create",
      operationId: "createTopology",
      summary: "Make a topology",
      input: TopologyBody,
      output: TopologyView,
    },
    async (tx, workspaceId, { name, description }) =>
      show(tx, workspaceId, await insertTopology(tx, workspaceId, { name, description })),
  ),
  operation(
    {
      path: "/topologies/get",
      operationId: "getTopology",
      summary: "Get a topology",
      input: ById,
      output: TopologyView,
    },
    show,
  ),
  operation(
    {
      path: "/topologies/query",
      operationId: "listTopologies",
      summary: "List topologies, by status, a node that they hold, or a part of their name",
      input: PageRequest.extend({ name: Keyword, status: Status, nodeId: Id.nullish() }),
      output: servicePageOf(TopologyView),
    },
    (core, workspaceId, { name, status, nodeId, ...page }) => {
      let found = counted(core, workspaceId).where("name", "ilike", containing(name ?? ""));
      if (status) found = found.where("status", "=", status);
      if (nodeId)
        found = found.where(
          "id",
          "in",
          core.db.selectFrom("topology_members").select("topology_id").where("node_id", "=", nodeId),
        );
      return servicePage(found.orderBy("id"), page, topologyView);
    },
  ),
  change(
    {
      path: "/topologies/update",
      operationId: "updateTopology",
      summary: "Change a topology",
      input: Versioned.extend(TopologyBody.partial().shape),
      output: TopologyView,
    },
    async (tx, workspaceId, { id, version, name, description }) =>
      show(
        tx,
        workspaceId,
        await updateTopology(tx, await lockForEdit(tx, workspaceId, id, version), { name, description }),
      ),
  ),
  change(
    {
      path: "/topologies/delete",
      operationId: "deleteTopology",
      summary: "Delete a topology with its binding and edges, but not its nodes",
      input: ById,
      output: z.null(),
    },
    async (tx, workspaceId, { id }) => {
      await dissolveTopology(tx, await lockForEdit(tx, workspaceId, id));
      return null;
    },
  ),
  changeMembers("add", addMembers, "Add nodes to a topology"),
  changeMembers("remove", removeMembers, "Take nodes, and their edges, out of a topology"),
  operation(
    {
      path: "/topologies/members/query",
      operationId: "listTopologyMembers",
      summary: "List a topology's nodes",
      input: PageRequest.extend({ topologyId: Id }),
      output: servicePageOf(NodeView),
    },
    async (core, workspaceId, { topologyId, ...page }) => {
      await getTopology(core, workspaceId, topologyId);
      return servicePage(memberNodes(core, topologyId).selectAll("nodes"), page, nodeView);
    },
  ),
];
