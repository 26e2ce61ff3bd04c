import { expect, test } from "vitest";
import { outlastLease } from "../support/database.ts";
import { startHttp } from "../support/http.ts";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { reaches } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";
import { agentOf, agentsNamed, byAgent } from "../support/teams.ts";
import { gate, until } from "../support/until.ts";

/** A run in which ann waits for an approval, while bob is in a model call until `bob.open()`. */
async function oneOfTwoWaits(scripts = {}) {
  const [site, bob] = [await startHttp(), gate()];
  const agents = agentsNamed("chief", "lead", "ann", "bob");
  for (const name of ["ann", "bob"]) agents[name].tools = ["lever", "gauge"];
  const ship = await startWatchbill({
    config: {
      tools: { http: { lever: { base_url: site.url, approve: true }, gauge: { base_url: site.url } } },
      agents,
      teams: { crew: { coordination: "hierarchical", supervisor: "lead", workers: ["ann", "bob"] } },
      topologies: { shop: { supervisor: "chief", teams: ["crew"] } },
      robots: { bot: simpleRobot({ plan: [{ topology: "shop", description: "Mend it." }] }) },
    },
    script: byAgent({
      chief: [says("Go.")],
      lead: [says("Go.")],
      ann: [callsTool("lever", { path: "/ann" }), says("Pulled.")],
      bob: [() => bob.opened.then(() => callsTool("gauge", { path: "/bob" })), says("Read.")],
      ...scripts,
    }),
  });
  const id = await ship.trigger("bot");
  const asked = await until(async () => (await ship.get("/v1/approvals?status=pending")).data[0]);
  const approve = () => ship.ok("POST", `/v1/approvals/${asked.id}/approve`);
  const task = async (owner) =>
    (await ship.get("/v1/teams/crew/tasks")).data.find((each) => each.owner === owner);
  return { ship, id, bob, asked, approve, task, reached: () => site.requests.map(({ url }) => url) };
}

test("an approval stops only its own task, and the run waits once nothing else can go on", async () => {
  const { ship, id, bob, approve, task, reached } = await oneOfTwoWaits();
  await ship.sent();
  expect(ship.receiver.notices()).toEqual([expect.stringContaining("asks for approval")]);
  expect(await ship.execution(id)).toMatchObject({ status: "running", awaits_approval: true });

  bob.open();
  await reaches(ship, id, "waiting");
  expect((await task("bob")).status).toBe("completed");
  await approve();
  expect((await ship.ended(id)).status).toBe("completed");
  expect(reached()).toEqual(["/bob", "/ann"]);
});

test("a call that is approved while other tasks work runs at once", async () => {
  const { ship, id, bob, approve, task, reached } = await oneOfTwoWaits();
  await approve();
  await until(async () => (await task("ann")).status === "completed");
  bob.open();
  expect((await ship.ended(id)).status).toBe("completed");
  expect(reached()).toEqual(["/ann", "/bob"]);
});

test("a task that is cancelled withdraws its approval", async () => {
  const { ship, id, bob, asked, task, reached } = await oneOfTwoWaits();
  await ship.ok("PATCH", `/v1/teams/crew/tasks/${(await task("ann")).id}`, { status: "cancelled" });
  bob.open();
  expect((await ship.ended(id)).status).toBe("completed");
  expect((await ship.get(`/v1/approvals/${asked.id}`)).status).toBe("cancelled");
  expect(reached()).toEqual(["/bob"]);
});

test("a run that waits goes on when the task that asked is cancelled", async () => {
  const { ship, id, bob, task } = await oneOfTwoWaits();
  bob.open();
  await reaches(ship, id, "waiting");
  await ship.ok("PATCH", `/v1/teams/crew/tasks/${(await task("ann")).id}`, { status: "cancelled" });
  expect((await ship.ended(id)).status).toBe("completed");
});

test("an approval whose task has been cancelled cannot be given", async () => {
  const { ship, id, bob, asked, task, reached } = await oneOfTwoWaits();
  await ship.ok("PATCH", `/v1/teams/crew/tasks/${(await task("ann")).id}`, { status: "cancelled" });
  expect((await ship.request("POST", `/v1/approvals/${asked.id}/approve`)).status).toBe(409);
  bob.open();
  await ship.ended(id);
  expect(reached()).toEqual(["/bob"]);
});

test("mail reaches a leader while the run waits for a worker's approval", async () => {
  const { ship, id, bob, approve } = await oneOfTwoWaits();
  bob.open();
  await reaches(ship, id, "waiting");
  await ship.ok("POST", "/v1/teams/crew/messages", { to: "leader", message: "Hurry up." });
  await until(() => ship.model.calls.some(({ prompt }) => prompt.includes("Hurry up.")));
  await reaches(ship, id, "waiting");
  await approve();
  expect((await ship.ended(id)).status).toBe("completed");
});

test("a no settles the same call for every task that has asked for it", async () => {
  const { ship, id, asked, reached } = await oneOfTwoWaits({
    bob: [callsTool("lever", { path: "/ann" }), says("No.")],
  });
  await reaches(ship, id, "waiting");
  await ship.ok("POST", `/v1/approvals/${asked.id}/deny`);
  expect((await ship.ended(id)).status).toBe("completed");
  expect((await ship.get("/v1/approvals")).data.map(({ status }) => status)).toEqual(["denied", "denied"]);
  expect(reached()).toEqual([]);
});

test("a model call that outlasts a job's lease keeps its run, and is made once", async () => {
  const slow = gate();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: () => slow.opened,
  });
  const id = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  await outlastLease(ship.databaseUrl);
  slow.open(says("At last."));
  expect((await ship.ended(id)).delivery.content.body).toBe("At last.");
  expect(ship.model.calls).toHaveLength(1);
});

test("on a full server, the run of the robot with the higher quota.priority goes first", async () => {
  const first = gate();
  const robot = (agent, priority) =>
    simpleRobot({ plan: [{ agent, description: "Look." }], quota: { priority } });
  const ship = await startWatchbill({
    env: { WATCHBILL_CONCURRENCY: "1" },
    config: {
      agents: agentsNamed("busy", "low", "high"),
      robots: { busy: robot("busy", 5), low: robot("low", 1), high: robot("high", 10) },
    },
    script: () => first.opened,
  });
  await ship.trigger("busy");
  await until(() => ship.model.calls.length === 1);
  for (const name of ["low", "high"]) await ship.trigger(name);
  first.open(says("Done."));
  await ship.settle();
  expect(ship.model.calls.map(agentOf)).toEqual(["busy", "high", "low"]);
});
