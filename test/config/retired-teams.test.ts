import { expect, test } from "vitest";
import { startWatchbill } from "../support/ship.ts";
import { agentsNamed, serviceOf } from "../support/teams.ts";

const staffing = ({ team = "crew", topology = "shop", agent = "ann", more = {} } = {}) => ({
  agents: agentsNamed("wes", agent),
  teams: { [team]: { workers: ["wes"], ...more }, db: { workers: ["scout"] } },
  topologies: { [topology]: { teams: [team, "db"] } },
});

async function start(options) {
  const ship = await startWatchbill({ config: staffing(options) });
  const service = serviceOf(ship);
  const idOf = async (team) => (await ship.get(`/v1/teams/${team}`)).id;
  const bind = (agentId, entityType, entityId) =>
    service.call("agent-bounds/bind", { agentId, entityType, entityId });
  const notes = async (next) =>
    (await ship.apply(staffing(next))).flatMap(({ name, note }) => (note ? `${name}: ${note}` : []));
  const members = async () => (await ship.get("/v1/teams/crew")).members.map(({ name }) => name);
  return { ship, service, idOf, bind, notes, members };
}

test("a team that is renamed and renamed back has its members, standing tasks, mail and places", async () => {
  const { ship, service, idOf, bind, notes } = await start();
  const [crew, db] = [await idOf("crew"), await idOf("db")];
  await bind(await service.make("agents", "guest"), "NODE", crew);
  const first = await ship.ok("POST", "/v1/teams/crew/tasks", { title: "Rotate keys" });
  await ship.ok("POST", "/v1/teams/crew/tasks", { title: "Audit", dependencies: [first.id] });
  await ship.ok("POST", `/v1/teams/crew/tasks/${first.id}/assign`, { agentId: "wes" });
  const topologyId = await service.make("topologies", "made");
  await service.call("topologies/members/add", { topologyId, nodeIds: [crew, db] });
  await service.call("relationships/create", {
    topologyId,
    sourceResourceId: crew,
    targetResourceId: db,
    relationshipType: "DEPENDENCY",
  });
  const read = async () => {
    const { nodes, edges } = await service.call("topologies/graph/query", { topologyId });
    return {
      team: await ship.get("/v1/teams/crew"),
      board: await ship.get("/v1/teams/crew/tasks"),
      nodes: nodes.map(({ id }) => id),
      edges: edges.length,
    };
  };
  const before = await read();
  expect(before.edges).toBe(1);

  const said = await notes({ team: "crew2" });
  expect((await ship.request("GET", "/v1/teams/crew")).status).toBe(404);
  await ship.advance(500 * 86_400_000);
  await notes();
  expect(await read()).toEqual(before);
  expect((await ship.get("/v1/teams/crew/inbox?as=wes")).data).toMatchObject([{ type: "task_assignment" }]);
  expect(said).toEqual([
    "crew: Kept until it is declared again: 1 member added over the API, 2 standing tasks, 1 place in a topology.",
  ]);
  expect(await ship.apply(staffing())).toEqual([]);
});

test("an agent rejoins its teams once both are back, and a topology gets its supervisor back", async () => {
  const { ship, service, idOf, bind, notes, members } = await start();
  const find = async (kind, name) => (await service.call(kind)).content.find((each) => each.name === name);
  await bind((await find("agents/list", "ann")).id, "NODE", await idOf("crew"));
  const { id } = await find("topologies/query", "shop");
  await bind(await service.make("agents", "chief", { hierarchyLevel: "GLOBAL_SUPERVISOR" }), "TOPOLOGY", id);
  const supervisors = () =>
    service.call("agent-bounds/query-by-entity", { entityType: "TOPOLOGY", entityId: id });

  await notes({ agent: "anne" });
  await notes({ agent: "anne", team: "crew2", topology: "shop2" });
  await notes({ agent: "anne" });
  expect(await members()).toEqual(["wes"]);
  await notes();
  expect(await members()).toEqual(["wes", "ann"]);
  expect(await supervisors()).toMatchObject([{ agentName: "chief" }]);

  await ship.ok("DELETE", "/v1/teams/crew/members/ann");
  await notes({ team: "crew2" });
  await notes();
  expect(await members()).toEqual(["wes"]);
});

test("apply names a member who cannot rejoin, and tasks of those who are gone are pending again", async () => {
  const { ship, service, idOf, bind, notes, members } = await start();
  await bind(
    await service.make("agents", "boss", { hierarchyLevel: "TEAM_SUPERVISOR" }),
    "NODE",
    await idOf("crew"),
  );
  const { id } = await ship.ok("POST", "/v1/teams/crew/tasks", { title: "Rotate keys" });
  await ship.ok("POST", `/v1/teams/crew/tasks/${id}/assign`, { agentId: "wes" });
  await notes({ team: "crew2" });
  expect(await notes({ more: { supervisor: "ann", workers: ["scout"] } })).toEqual([
    "crew: boss does not rejoin it: ann is now the supervisor.",
  ]);
  expect(await members()).toEqual(["ann", "scout"]);
  expect(await ship.get(`/v1/teams/crew/tasks/${id}`)).toMatchObject({ status: "pending", owner: null });
});
