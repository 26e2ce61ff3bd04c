import { expect, test } from "vitest";
import { dumpDatabase } from "../support/database.ts";
import { callsTool, failsWith, says, scriptedModel, stalls } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const config = { robots: { bot: simpleRobot() } };
const faultsOf = async (ship, id) => (await ship.transcript(id)).filter(({ kind }) => kind === "fault");

test("a 429 is asked again no sooner than its Retry-After", async () => {
  const ship = await startWatchbill({
    config,
    script: [failsWith(429, "Slow down", { "retry-after": "2" }), says("Done.")],
  });
  const id = await ship.trigger("bot");
  await until(async () => (await faultsOf(ship, id)).length === 1);
  await ship.advance(1999);
  expect(await faultsOf(ship, id)).toMatchObject([
    { fault: "rate_limit", retry_at: "2027-01-11T08:00:02.000Z" },
  ]);
  expect(ship.model.calls).toHaveLength(1);
  await ship.advance(1);
  await ship.settle();
  expect(ship.model.calls).toHaveLength(2);
  expect(ship.receiver.results()).toEqual(["Done."]);
});

test("M1b: 429 for ever is retried a bounded number of times, fails, and is told once", async () => {
  const ship = await startWatchbill({ config, script: () => failsWith(429) });
  for (let run = 0; run < 2; run++) {
    expect(await ship.endedAfterBackoffs(await ship.trigger("bot"))).toMatchObject({
      status: "failed",
      error: expect.stringContaining("rate limited"),
    });
  }
  expect(ship.model.calls).toHaveLength(12);
  expect(ship.receiver.accepted).toMatchObject([
    { type: "notice", data: { robot: "bot", text: expect.stringContaining("rate limited") } },
  ]);
});

test("a long Retry-After holds no job, counts towards no time limit, and survives a restart", async () => {
  const first = await startWatchbill({
    config: { robots: { bot: simpleRobot({ executor: { max_duration: "1m" } }) } },
    script: [failsWith(429, "Later", { "retry-after": "Mon, 11 Jan 2027 08:10:00 GMT" }), says("Done.")],
  });
  const id = await first.trigger("bot");
  await until(
    async () =>
      (await first.sql("select 1 from executions where job_id is null and wake_at is not null")).length,
  );
  const ship = await first.restart("2027-01-11T08:09:59Z");
  expect(await ship.sql("select job_id from executions")).toEqual([{ job_id: null }]);
  await ship.advance(1000);
  expect((await ship.ended(id)).status).toBe("completed");
});

test("a silent stream is closed at the model's timeout and asked again", async () => {
  const ship = await startWatchbill({
    config,
    modelSettings: { timeout: "2s" },
    script: [stalls(), says("Done.")],
  });
  const id = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  await ship.advance(2000);
  await until(() => ship.model.calls[0].request.closed);
  await ship.endedAfterBackoffs(id);
  expect(ship.model.calls).toHaveLength(2);
  expect(ship.receiver.results()).toEqual(["Done."]);
});

test("broken arguments run no tool, and the history sent next is valid", async () => {
  const ship = await startWatchbill({
    config: { ...config, agents: { scout: { tools: ["fetch_url"] } } },
    script: [callsTool("fetch_url", '{"url": "ht'), says("Done.")],
  });
  expect((await ship.run("bot")).status).toBe("completed");
  const { body, results } = ship.model.calls[1];
  expect(body.messages.find(({ tool_calls }) => tool_calls).tool_calls[0].function.arguments).toBe("{}");
  expect(results).toEqual([expect.stringContaining("did not run")]);
});

test.each([
  ["blank replies", () => says(" \n"), "empty reply", 9],
  ["replies with null content", () => says(""), "empty reply", 9],
  ["an unknown model", () => failsWith(404), "was not found", 1],
  ["a spent account", () => failsWith(429, "insufficient_quota"), "no quota", 1],
])("%s fail the run with that cause and deliver no result", async (_, script, cause, requests) => {
  const ship = await startWatchbill({ config, script });
  expect(await ship.run("bot")).toMatchObject({ status: "failed", error: expect.stringContaining(cause) });
  expect(ship.model.calls).toHaveLength(requests);
  expect(ship.receiver.accepted).toMatchObject([{ type: "notice" }]);
});

test("a model that keeps failing gives way to its fallback", async () => {
  const [weak, careful] = [await scriptedModel(() => failsWith(500)), await scriptedModel([says("Done.")])];
  const models = {
    default: { ...weak.settings, retries: 1, fallback: "careful" },
    careful: careful.settings,
  };
  const ship = await startWatchbill({ config: { ...config, models } });
  expect((await ship.endedAfterBackoffs(await ship.trigger("bot"))).status).toBe("completed");
  expect([weak.calls.length, careful.calls.length]).toEqual([2, 1]);
});

test("a key that the provider echoes reaches no log, row, reply or notice", async () => {
  const ship = await startWatchbill({
    config,
    env: { MODEL_KEY: "sk-CANARY-1" },
    modelSettings: { api_key: "${MODEL_KEY}" },
    script: ({ request }) => failsWith(401, `Bad header ${request.headers.authorization}`),
  });
  const run = await ship.run("bot");
  expect(run.error).toContain("refused the API key");
  expect(
    JSON.stringify([run, ship.logs, ship.receiver.accepted, await dumpDatabase(ship.databaseUrl)]),
  ).not.toContain("CANARY");
});

test("text that PostgreSQL refuses is stored with a mark in its place", async () => {
  const ship = await startWatchbill({ config, script: [says("a\u0000b \ud800 \\u0000 😀")] });
  await ship.run("bot", "x\u0000\udc00");
  expect(ship.receiver.results()).toEqual(["a\ufffdb \ufffd \\u0000 😀"]);
});
