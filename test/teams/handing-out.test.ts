import { expect, test } from "vitest";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { agentOf, agentsNamed, byAgent } from "../support/teams.ts";
import { until } from "../support/until.ts";

const agents = agentsNamed("chief", "lead", "ann", "bob");

const overTopology = (scripts) =>
  startWatchbill({
    config: {
      agents,
      teams: { web: { supervisor: "lead", workers: ["ann"] }, db: { supervisor: "lead", workers: ["bob"] } },
      topologies: { shop: { supervisor: "chief", teams: ["web", "db"] } },
      robots: { bot: simpleRobot({ plan: [{ topology: "shop", description: "Why is it slow?" }] }) },
    },
    script: byAgent({ lead: [says("Look.")], ann: [says("Fine.")], bob: [says("Fine.")], ...scripts }),
  });

const INVALID = callsTool("brief-team", { name: "web" });
const callers = (ship) => [...new Set(ship.model.calls.map(agentOf))];

test("a supervisor whose briefs all failed is told so, and its words reach no team", async () => {
  const chief = [
    INVALID,
    says("Waiting for teams."),
    callsTool("brief-team", { team: "web", task: "Check." }),
    says("Waiting."),
    says("Web is fine."),
  ];
  const ship = await overTopology({ chief });
  await ship.run("bot");
  expect(ship.model.calls[2].prompt).toContain("Nothing was handed out");
  expect(callers(ship)).toEqual(["chief", "lead", "ann"]);
  expect(ship.receiver.results()).toEqual(["Web is fine."]);
});

test.each([
  ["a topology's", { chief: [INVALID, says("Waiting.")] }, "chief"],
  ["a misspelling", { chief: [callsTool("brief_team"), says("Waiting.")] }, "chief"],
  ["a team's", { chief: [says("Check.")], lead: [callsTool("create-task", {}), says("Waiting.")] }, "lead"],
])("%s supervisor that goes on waiting for work that nobody has fails", async (_, scripts, name) => {
  const ship = await overTopology(scripts);
  const { error, delivery } = await ship.run("bot");
  expect(error ?? delivery.content.body).toContain(`${name} handed out nothing`);
  expect(callers(ship)).not.toContain("ann");
});

/** A run whose only part depends on a task that bob has claimed over HTTP. */
async function behindOutsider() {
  let needed;
  const lead = [
    () => callsTool("create-task", { title: "Ship", dependencies: [needed.id] }),
    says("Waiting."),
    says("Shipped."),
  ];
  const ship = await startWatchbill({
    config: {
      agents,
      teams: { crew: { coordination: "swarm", supervisor: "lead", workers: ["ann", "bob"] } },
      robots: { bot: simpleRobot({ plan: [{ team: "crew", description: "Ship it." }] }) },
    },
    script: byAgent({ lead, ann: [says("Done.")], bob: [says("Done.")] }),
  });
  needed = await ship.ok("POST", "/v1/teams/crew/tasks", { title: "Review" });
  await ship.ok("POST", `/v1/teams/crew/tasks/${needed.id}/claim`, { as: "bob" });
  const id = await ship.trigger("bot");
  const isParked = async () =>
    (
      await ship.sql(
        "select from tasks where duty = 'lead' and status = 'waiting' and not exists (select from job where state <= 'active')",
      )
    ).length;
  await until(isParked);
  return { ship, id, needed };
}

test("a run waits for a task that a member outside it holds", async () => {
  const { ship, id, needed } = await behindOutsider();
  await ship.advance(3_600_000);
  await ship.ok("PATCH", `/v1/teams/crew/tasks/${needed.id}`, { as: "bob", status: "completed" });
  expect(await ship.ended(id)).toMatchObject({
    status: "completed",
    delivery: { content: { body: "Shipped." } },
  });
});

test("a run gives up on an outside member after a day with no change", async () => {
  const { ship, id } = await behindOutsider();
  await ship.advance(24 * 3_600_000);
  expect((await ship.ended(id)).error).toContain("cannot go on");
});

test("spawn-agent refuses a model that does not exist", async () => {
  const ship = await overTopology({});
  const refused = await ship.request("POST", "/v1/teams/web/members", { name: "new", model: "defualt" });
  expect(refused).toMatchObject({
    status: 400,
    body: { error_description: expect.stringContaining('Did you mean "default"') },
  });
});
