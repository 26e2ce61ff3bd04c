import { expect, test } from "vitest";
import { says } from "../support/model.ts";
import { startWatchbill } from "../support/ship.ts";
import { serviceOf } from "../support/teams.ts";

// The requests have the shapes that op-stack-web sends.

/** The topology `shop` holds `web` and `db`, and `idle` is in none. */
async function startShop(options) {
  const ship = await startWatchbill(options);
  const service = serviceOf(ship);
  const { call, make } = service;
  const web = await make("nodes", "web", { layer: "BUSINESS_APPLICATION" });
  const db = await make("nodes", "db", { nodeTypeId: 3, layer: "MIDDLEWARE" });
  await make("nodes", "idle");
  const [topologyId] = [await make("topologies", "shop"), await make("topologies", "other")];
  await call("topologies/members/add", { topologyId, nodeIds: [web, db] });
  const names = async (path, filter) =>
    (await call(path, { operatorId: 1, ...filter })).content.map(({ name }) => name);
  return { ...service, ship, names, web, db, topologyId };
}

test("every filter of agents, nodes and topologies narrows the list", async () => {
  const { call, make, names, db, topologyId } = await startShop();
  const agentId = await make("agents", "lead", { role: "TEAM_SUPERVISOR" });
  await make("agents", "spotter", { role: "SCOUTER" });
  await call("agent-bounds/bind", { agentId, entityId: db, entityType: "NODE" });
  for (const [path, filter, expected] of [
    ["agents/list", { role: "WORKER" }, ["scout"]],
    ["agents/list", { role: "TEAM_SUPERVISOR" }, ["lead"]],
    ["agents/list", { hierarchyLevel: "TEAM_WORKER" }, ["scout", "spotter"]],
    ["agents/list", { teamId: db }, ["lead"]],
    ["nodes/query", { nodeTypeId: 3 }, ["db"]],
    ["nodes/query", { layer: "BUSINESS_APPLICATION" }, ["web"]],
    ["nodes/query", { topologyId, status: "RUNNING" }, ["web", "db"]],
    ["nodes/query", { status: "STOPPED" }, []],
    ["topologies/query", { nodeId: db }, ["shop"]],
    ["topologies/query", { status: "STOPPED" }, []],
  ])
    expect(await names(path, filter), JSON.stringify(filter)).toEqual(expected);
});

test("the unbound agents of a topology are the global supervisors that it does not have", async () => {
  const { call, make, names, topologyId } = await startShop();
  const agentId = await make("agents", "chief", { role: "GLOBAL_SUPERVISOR" });
  await make("agents", "deputy", { role: "GLOBAL_SUPERVISOR" });
  await call("agent-bounds/bind", { agentId, entityId: topologyId, entityType: "TOPOLOGY" });
  expect(await names("topologies/agents/unbound", { topologyId })).toEqual(["deputy"]);
  expect(await names("topologies/agents/unbound", { topologyId, keyword: "chief" })).toEqual([]);
});

test("an edge can be changed, though not into a cycle, and found and deleted by the client's names", async () => {
  const { call, status, web, db, topologyId } = await startShop();
  const link = (sourceResourceId, targetResourceId, relationshipType) =>
    call("relationships/create", { topologyId, sourceResourceId, targetResourceId, relationshipType });
  await link(web, db, "DEPENDENCY");
  const { id } = await link(db, web, "CALL");
  expect(await status("relationships/update", { id, type: "DEPLOYMENT", version: 0 })).toBe(200);
  expect(await status("relationships/update", { id, type: "DEPENDENCY", version: 0 })).toBe(409);
  expect(await call("relationships/resource/query", { resourceId: db, type: "DEPLOYMENT" })).toMatchObject([
    { id },
  ]);
  await call("relationships/delete", { id });
  expect((await call("topologies/graph/query", { topologyId })).edges).toHaveLength(1);
  expect((await call("topologies/graph/query", { topologyId, includeRelationships: false })).edges).toEqual(
    [],
  );
});

test("the graph's nodes have a typeCode, and the check before adding members answers", async () => {
  const { call, status, db, topologyId } = await startShop();
  expect((await call("topologies/graph/query", { topologyId })).nodes).toMatchObject([
    { typeCode: "APPLICATION" },
    { typeCode: "DATABASE" },
  ]);
  const path = "relationships/resource/cycle-detection";
  expect(await call(path, { resourceId: topologyId, candidateMemberIds: [db] })).toEqual({ hasCycle: false });
  expect(await status(path, { resourceId: topologyId, candidateMemberIds: [999] })).toBe(404);
});

test("toolIds become the agent's tools, and a setting that Watchbill has not is refused", async () => {
  const { ship, call, make, post, db, topologyId } = await startShop({ script: () => says("Done.") });
  const id = await make("agents", "reader");
  await call("agents/update", { id, toolIds: ["fetch_url"], promptTemplateId: null });
  await ship.ok("POST", "/v1/agents/reader/feedback", { request_id: "1", message: "Hello" });
  expect(JSON.stringify(ship.model.calls[0].tools)).toContain("fetch_url");

  for (const [path, body, advice] of [
    ["agents/update", { id, toolIds: ["no-such-tool"] }, "There is no tool"],
    ["agents/update", { id, promptTemplateId: 4 }, "systemPrompt"],
    ["nodes/update", { id: db, agentTeamId: 1 }, "agent-bounds/bind"],
    ["topologies/update", { id: topologyId, coordinatorAgentId: id }, "agent-bounds/bind"],
  ])
    expect(await post(path, body)).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining(advice) },
    });
  expect((await call("agents/update", { id, specialty: "Pages" })).toolIds).toEqual(["fetch_url"]);
});

test("an import lists each agent whose prompt is missing, and each value that it leaves out", async () => {
  const ship = await startWatchbill();
  const tables = {
    agent: [1, 2, 3, null].map((prompt_template_id, at) => ({
      id: at + 1,
      name: `a${at}`,
      prompt_template_id,
    })),
    prompt_template: [1, 2].map((id) => ({ id, current_version: 2 })),
    prompt_template_version: [
      { template_id: 1, version_number: 2, content: "Current." },
      { template_id: 2, version_number: 1, content: "Old." },
    ],
    node: [{ id: 1, name: "db", layer: "BASEMENT", node_type_id: 9 }],
    topology: [],
  };
  const { exceptions } = await ship.ok("POST", "/v1/imports/op-stack", { database: "ops", tables });
  expect(exceptions.map(({ table, id, reason }) => `${table} ${id} ${reason}`)).toEqual([
    "agent 2 missing_prompt",
    "agent 3 missing_prompt",
    "node 1 missing_type",
    "node 1 unknown_value",
  ]);
});

test("an empty role or layer is no filter", async () => {
  const { call, make } = serviceOf(await startWatchbill());
  await make("nodes", "db");
  expect((await call("agents/list", { role: "" })).content).toMatchObject([{ name: "scout" }]);
  expect((await call("nodes/query", { layer: "" })).content).toMatchObject([{ name: "db" }]);
});
