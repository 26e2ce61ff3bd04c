import { z } from "zod";
import { Level } from "../../agents/schema.ts";
import { getAgent } from "../../agents/store.ts";
import { requireUnmanaged } from "../../db/records.ts";
import { unbind } from "../../tasks/departures.ts";
import { bind, ENTITIES, membersOf, namedBindings } from "../../teams/bindings.ts";
import { Hierarchy, readHierarchy } from "../../teams/hierarchy.ts";
import { EntityType, Id, RoleName } from "../../teams/schema.ts";
import { change, operation } from "./operation.ts";
import { BindingView, bindingView } from "./views.ts";

const Ends = z.object({ agentId: Id, entityId: Id, entityType: EntityType });

const toColumns = ({ agentId, entityId, entityType }: z.infer<typeof Ends>) => ({
  agent_id: agentId,
  entity_id: entityId,
  entity_type: entityType,
});

export const bindingOperations = [
  change(
    {
      path: "/agent-bounds/bind",
      operationId: "bindAgent",
      summary: "Bind an agent to a node or topology; a supervisor replaces the one before it",
      input: Ends.extend({ hierarchyLevel: Level.nullish(), role: RoleName.nullish() }),
      output: BindingView,
    },
    async (tx, workspaceId, { hierarchyLevel, role, ...ends }) => {
      const asked = { level: hierarchyLevel ?? undefined, role: role ?? undefined };
      const { id } = await bind(tx, workspaceId, { ...toColumns(ends), ...asked });
      return bindingView(
        await namedBindings(tx, workspaceId).where("agent_bound.id", "=", id).executeTakeFirstOrThrow(),
      );
    },
  ),
  change(
    {
      path: "/agent-bounds/unbind",
      operationId: "unbindAgent",
      summary: "Remove one binding, if it is there",
      input: Ends,
      output: z.null(),
    },
    async (tx, workspaceId, ends) => {
      const member = await membersOf(tx, workspaceId, toColumns(ends))
        .where("agent_id", "=", ends.agentId)
        .executeTakeFirst();
      if (!member) return null;
      requireUnmanaged(`this binding of ${member.name}`, member);
      await unbind(tx, member);
      return null;
    },
  ),
  operation(
    {
      path: "/agent-bounds/query-by-entity",
      operationId: "listEntityBindings",
      summary: "List the bindings of a node or topology",
      input: Ends.omit({ agentId: true }).extend({ hierarchyLevel: Level.nullish() }),
      output: z.array(BindingView),
    },
    async (core, workspaceId, { entityType, entityId, hierarchyLevel }) => {
      await ENTITIES[entityType].get(core, workspaceId, entityId);
      const bindings = await namedBindings(core, workspaceId)
        .where("entity_type", "=", entityType)
        .where("entity_id", "=", entityId)
        .where("hierarchy_level", "in", hierarchyLevel ? [hierarchyLevel] : Level.options)
        .execute();
      return bindings.map(bindingView);
    },
  ),
  operation(
    {
      path: "/agent-bounds/query-by-agent",
      operationId: "listAgentBindings",
      summary: "List the bindings of an agent",
      input: z.object({ agentId: Id, entityType: EntityType.nullish() }),
      output: z.array(BindingView),
    },
    async (core, workspaceId, { agentId, entityType }) => {
      await getAgent(core, workspaceId, agentId);
      const bindings = await namedBindings(core, workspaceId)
        .where("agent_id", "=", agentId)
        .where("entity_type", "in", entityType ? [entityType] : EntityType.options)
        .execute();
      return bindings.map(bindingView);
    },
  ),
  operation(
    {
      path: "/agent-bounds/query-hierarchy",
      operationId: "getHierarchy",
      summary: "Get a topology's supervisors, teams and workers",
      input: z.object({ topologyId: Id }),
      output: Hierarchy,
    },
    (core, workspaceId, { topologyId }) => readHierarchy(core, workspaceId, topologyId),
  ),
];
