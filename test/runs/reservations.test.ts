import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startHttp } from "../support/http.ts";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { serveProject, startWatchbill } from "../support/ship.ts";
import { agentOf, agentsNamed } from "../support/teams.ts";
import { gate, until } from "../support/until.ts";

const WORKERS = ["a", "b", "c", "d", "e", "f"];
const FREE = { input: 1, output: 0 };
const COSTLY = { input: 100, output: 900 };

/** Two servers, and a model that is slow enough for calls to overlap. Each worker's call costs 1 USD. */
async function startSpenders(robot, work = (number) => callsTool("site", { path: `/${number}` })) {
  const site = await startHttp();
  const agents = agentsNamed("chief", "lead", "scout", ...WORKERS);
  for (const name of ["scout", ...WORKERS]) agents[name].tools = ["site"];
  const ship = await startWatchbill({
    config: {
      tools: { http: { site: { base_url: site.url } } },
      agents,
      teams: { crew: { coordination: "hierarchical", supervisor: "lead", workers: WORKERS } },
      topologies: { shop: { supervisor: "chief", teams: ["crew"] } },
      robots: { bot: simpleRobot({ plan: [{ topology: "shop", description: "Dig." }], ...robot }) },
    },
    modelSettings: { max_tokens: 900, price: { input: 1000, output: 1000 } },
    async script(made) {
      if (["chief", "lead"].includes(agentOf(made))) return says("Go.", { usage: FREE });
      await sleep(30);
      return { ...(await work(made.number)), usage: COSTLY };
    },
  });
  await serveProject(ship, ship.clock);
  /** Waits for all runs to end, moving the clock for agents that have let go until there is room. */
  const finish = () =>
    until(async () => {
      await ship.advance(200);
      const { data } = await ship.get("/v1/executions");
      return data.every(({ end_time }) => end_time) && data;
    });
  const costly = () => ship.model.calls.filter((made) => !["chief", "lead"].includes(agentOf(made))).length;
  return { ship, site, finish, costly };
}

test.each([{ tokens: 2500 }, { usd: 2.5 }])(
  "parallel agents overshoot %o by one call at most",
  async (budget) => {
    const { ship, finish, costly } = await startSpenders({ budget });
    await ship.trigger("bot");
    expect((await finish())[0].error).toContain("over budget");
    expect(costly()).toBe(3);
  },
);

test("parallel agents never pass the limit of steps", async () => {
  const { ship, site, finish } = await startSpenders({ budget: { steps: 11 } });
  await ship.trigger("bot");
  expect((await finish())[0].error).toContain("steps are taken");
  expect(ship.model.calls.length + site.requests.length).toBe(11);
});

test("an agent that only reservations block waits without a job, and then works", async () => {
  const slow = gate();
  const { ship, finish, costly } = await startSpenders({ budget: { tokens: 6500 } }, () => slow.opened);
  await ship.trigger("bot");
  await until(
    async () => (await ship.sql("select from tasks where wake_at is not null and job_id is null")).length,
  );
  expect(costly()).toBeLessThan(WORKERS.length);
  slow.open(says("Found."));
  expect((await finish())[0].status).toBe("completed");
  expect(costly()).toBe(WORKERS.length);
});

test("a robot's parallel runs overshoot its cost_limit by one call at most, with one notice", async () => {
  const { plan } = simpleRobot();
  const { ship, finish, costly } = await startSpenders({ plan, cost_limit: 2.5, quota: { max: 6 } });
  await Promise.allSettled(WORKERS.map(() => ship.trigger("bot")));
  for (const run of await finish()) expect(run.error).toContain("cost_limit of 2.5 USD is spent");
  expect(costly()).toBe(3);
  await expect(ship.trigger("bot")).rejects.toThrow("cost_limit");
  await ship.sent();
  expect(ship.receiver.notices()).toHaveLength(1);
});

test("a run that waits into the next month spends from the month in which it was made", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ cost_limit: 0.5 }) } },
    modelSettings: { price: { input: 1000, output: 1000 } },
    script: [
      { ...callsTool("ask_person", { question: "Which?" }), usage: FREE },
      says("February's.", { usage: COSTLY }),
      says("January's.", { usage: FREE }),
    ],
  });
  const id = await ship.trigger("bot");
  await until(async () => (await ship.execution(id)).status === "waiting");
  await ship.setTime("2027-02-01T08:00:00Z");
  await ship.run("bot");
  await expect(ship.trigger("bot")).rejects.toThrow("cost_limit");
  await ship.ok("POST", `/v1/executions/${id}/resume`);
  expect((await ship.ended(id)).status).toBe("completed");
});
