import { expect, test } from "vitest";
import { serveBinary } from "../support/binary.ts";
import { expireHeartbeats } from "../support/database.ts";
import { testMcpServer } from "../support/mcp.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { createProject, simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { never, until } from "../support/until.ts";

async function withOps(script, { robot, scout, ...settings } = {}) {
  const mcp = testMcpServer(settings);
  const ship = await startWatchbill({
    config: {
      tools: { mcp: { ops: mcp.settings } },
      agents: { scout: { tools: ["ops.*"], ...scout } },
      robots: { bot: simpleRobot(robot) },
    },
    script,
  });
  return { ship, mcp };
}

const resultsIn = async (ship, id) =>
  (await ship.transcript(id)).filter(({ kind }) => kind === "tool_result");

test("after its model fails, a task goes on from the write that it has made", async () => {
  const script = ({ number, results }) => {
    if (number === 2 || number === 3) return failsWith(400, "A passing fault");
    return results.includes("added") ? says("Added one.") : callsTool("ops__add_one");
  };
  const { ship, mcp } = await withOps(script);
  expect(await ship.run("bot")).toMatchObject({
    tasks: [{ attempts: 3 }],
    delivery: { content: { body: "Added one." } },
  });
  expect(mcp.calls()).toEqual(["add_one"]);
});

test("after a low score, a task goes on from the write that it has made", async () => {
  const script = ({ schema, prompt, results }) => {
    if (schema) return says({ score: prompt.includes("#7") ? 1 : 0, issues: ["No number."] });
    if (!results.includes("added")) return callsTool("ops__add_one");
    return says(prompt.includes("No number.") ? "Added #7." : "Added.");
  };
  const plan = [{ agent: "scout", description: "Add one.", expected_output: "Its number" }];
  const { ship, mcp } = await withOps(script, { robot: { plan } });
  expect((await ship.run("bot")).delivery.content.body).toBe("Added #7.");
  expect(mcp.calls()).toEqual(["add_one"]);
});

const UNKNOWN = [
  {
    tool: "ops.add_one_and_hang",
    outcome_unknown: true,
    output: expect.stringContaining("outcome is unknown"),
  },
];

test("an approved write that is under way when its run is cancelled shows as sent, with its outcome unknown", async () => {
  const { ship, mcp } = await withOps([callsTool("ops__add_one"), callsTool("ops__add_one_and_hang")], {
    approve: ["*hang"],
  });
  const id = await ship.trigger("bot");
  const asked = await until(async () => (await ship.get("/v1/approvals?status=pending")).data[0]);
  await ship.ok("POST", `/v1/approvals/${asked.id}/approve`, {});
  await until(() => mcp.calls().length === 2);
  await ship.ok("POST", `/v1/robots/bot/executions/${id}/cancel`, {});
  expect(await resultsIn(ship, id)).toMatchObject([{ output: "added" }, ...UNKNOWN]);
});

test.each([
  ["its agent", { scout: { max_runtime: "10s" } }],
  ["its run", { robot: { executor: { max_duration: "10s" } } }],
])("a write has an unknown outcome when the time of %s runs out", async (_, limit) => {
  const { ship, mcp } = await withOps([callsTool("ops__add_one_and_hang")], limit);
  const id = await ship.trigger("bot");
  await until(() => mcp.calls().length === 1);
  await ship.advance(10_000);
  expect((await ship.ended(id)).status).toBe("failed");
  expect(await resultsIn(ship, id)).toMatchObject(UNKNOWN);
});

test("a write has an unknown outcome when its server dies", async () => {
  const { ship } = await withOps([callsTool("ops__exit"), says("Unsure.")]);
  await ship.run("bot");
  expect(ship.model.calls[1].results).toEqual([expect.stringContaining("outcome is unknown")]);
});

const WORDS = "word ".repeat(5000);

test("a reply that breaks off is charged, so that the budget stops its retries", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ budget: { tokens: 100 } }) } },
    script: () => ({ text: WORDS, cut: true }),
  });
  const run = await ship.endedAfterBackoffs(await ship.trigger("bot"));
  expect(run.error).toContain("over budget");
  expect(ship.model.calls).toHaveLength(1);
  expect(run.usage.input_tokens).toBeGreaterThan(100);
  // Half of the text had come, at four bytes a token.
  expect(run.usage.output_tokens).toBeCloseTo(WORDS.length / 2 / 4, -1);
});

test("a call that a cancel ends is charged, and one that the provider refused is not", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    modelSettings: { price: { input: 3, output: 15 } },
    script: [failsWith(402), says(WORDS, { pause: never() })],
  });
  expect((await ship.run("bot")).usage).toEqual({ input_tokens: 0, output_tokens: 0, usd: 0 });
  const id = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 2);
  await ship.ok("POST", `/v1/robots/bot/executions/${id}/cancel`, {});
  await expect.poll(async () => (await ship.execution(id)).usage.usd, { timeout: 10_000 }).toBeGreaterThan(0);
});

test("a call that is lost with its server is charged what was reserved for it", async () => {
  const project = await createProject({
    config: { robots: { bot: simpleRobot({ cost_limit: 1 }) } },
    modelSettings: { max_tokens: 1000, price: { input: 0, output: 1000 } },
    script: [never, says("Too late.")],
  });
  const first = await serveBinary(project);
  const id = await first.trigger("bot");
  await until(() => project.model.calls.length === 1);
  await first.signal("SIGKILL");
  await expireHeartbeats(project.databaseUrl);
  const run = await (await serveBinary(project)).ended(id);
  expect(run).toMatchObject({
    error: expect.stringContaining("cost_limit of 1 USD is spent"),
    usage: { usd: 1 },
  });
  expect(project.model.calls).toHaveLength(1);
});
