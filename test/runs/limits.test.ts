import { expect, test } from "vitest";
import { startHttp } from "../support/http.ts";
import { callsTool, says, stalls } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

/** A robot whose model asks for a new page for ever, at `usage` a reply. */
async function startSpender(limits, usage = { input: 200, output: 100 }) {
  const site = await startHttp();
  return startWatchbill({
    config: {
      tools: { http: { site: { base_url: site.url } } },
      agents: { scout: { tools: ["site"] } },
      robots: { bot: simpleRobot(limits) },
    },
    modelSettings: { price: { input: 1000, output: 1000 } },
    script: ({ number }) => callsTool("site", { path: `/${number}` }, { usage }),
  });
}

test.each([
  ["tokens", { tokens: 1000 }, 4],
  ["usd", { usd: 0.5 }, 2],
  ["steps", { steps: 5 }, 3],
])("%s stop a run that would never end, with one notice", async (_, budget, calls) => {
  const ship = await startSpender({ budget });
  expect(await ship.run("bot")).toMatchObject({
    status: "failed",
    error: expect.stringContaining("over budget"),
    tasks: [{ status: "failed" }],
  });
  expect(ship.model.calls).toHaveLength(calls);
  expect(ship.receiver.accepted).toMatchObject([
    { type: "notice", data: { text: expect.stringContaining("over budget") } },
  ]);
});

test("a budget holds on a server that reports no usage", async () => {
  const ship = await startSpender({ budget: { tokens: 2000 } }, null);
  expect((await ship.run("bot")).error).toContain("tokens are spent");
});

test("cost_limit stops the run that reaches it and refuses more until the next month", async () => {
  const ship = await startSpender({ cost_limit: 0.5 });
  await ship.run("bot");
  await expect(ship.trigger("bot")).rejects.toThrow("cost_limit of 0.5 USD is spent");
  expect(ship.model.calls).toHaveLength(2);
  await ship.setTime("2027-02-01T00:00:00Z");
  await ship.run("bot");
  expect(ship.model.calls).toHaveLength(4);
});

test("repeating one failing call fails the run as a loop", async () => {
  const ship = await startWatchbill({
    config: { agents: { scout: { tools: ["fetch_url"] } }, robots: { bot: simpleRobot() } },
    script: () => callsTool("fetch_url", {}),
  });
  expect((await ship.run("bot")).error).toContain("in a loop");
  expect(ship.model.calls).toHaveLength(3);
});

test("a run that passes its time limit fails, and its model call is closed", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ executor: { max_duration: "90s" } }) } },
    script: [stalls()],
  });
  const id = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  await ship.advance(90_000);
  expect((await ship.ended(id)).error).toContain("timed out after 1m30s");
  await until(() => ship.model.calls[0].request.closed);
});

test("quota runs some, queues some and refuses the rest, however they race", async () => {
  const slow = gate();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ quota: { max: 2, queue: 3 } }) } },
    script: () => slow.opened,
  });
  const ask = () => ship.ok("POST", "/v1/robots/bot/trigger", { trigger_type: "clock" });
  const replies = await Promise.all(Array.from({ length: 12 }, ask));
  const count = (which) => replies.filter(which).length;
  expect([count((r) => r.queued === false), count((r) => r.queued), count((r) => !r.accepted)]).toEqual([
    2, 3, 7,
  ]);
  await until(() => ship.model.calls.length === 2);
  expect(await ship.get("/v1/robots/bot/status")).toMatchObject({
    status: "working",
    running: 2,
    max_running: 2,
  });

  slow.open(says("Done."));
  await ship.settle();
  expect(ship.receiver.results()).toHaveLength(5);
});

test("a run that has begun keeps the config that it began with", async () => {
  const slow = gate();
  const plan = ["One.", "Two."].map((description) => ({ agent: "scout", description }));
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ plan }) } },
    script: [() => slow.opened, says("2"), says("Both.")],
  });
  const id = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  await ship.apply({
    models: { default: { ...ship.model.settings, model: "newer" } },
    agents: { scout: { prompt: "Changed." } },
    robots: { bot: simpleRobot() },
  });
  slow.open(says("1"));
  expect((await ship.ended(id)).tasks).toHaveLength(2);
  expect(ship.model.calls[1]).toMatchObject({
    system: expect.stringContaining("You are the scout."),
    body: { model: "scripted" },
  });
});

test("steps that are ready together share a commit, and each is charged to its own run", async () => {
  const all = gate();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ quota: { max: 20 } }) } },
    script: ({ prompt }) =>
      all.opened.then(() =>
        says("Done.", { usage: { input: Number(/<request>\n(\d+)/.exec(prompt)[1]), output: 1 } }),
      ),
  });
  const sizes = Array.from({ length: 20 }, (_, at) => at + 1);
  const ids = await Promise.all(sizes.map((size) => ship.trigger("bot", String(size))));
  await until(() => ship.model.calls.length === 20);
  all.open();
  expect((await Promise.all(ids.map(ship.ended))).map(({ usage }) => usage.input_tokens)).toEqual(sizes);
  const [{ commits }] = await ship.sql(
    "select count(distinct xmin::text)::int as commits from transcript_entries",
  );
  expect(commits).toBeLessThan(20);
});

test("a burst of triggers fills the slots and the queue exactly, and each run that was accepted ends once", async () => {
  const hold = gate();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ quota: { max: 4, queue: 9 } }) } },
    script: () => hold.opened,
  });
  const replies = await Promise.allSettled(Array.from({ length: 40 }, () => ship.trigger("bot")));
  const refusals = replies.flatMap(({ reason }) => reason?.message ?? []);
  expect(refusals).toEqual(Array(27).fill(expect.stringContaining("4 running and 9 queued")));
  await until(() => ship.model.calls.length === 4);
  expect(await ship.sql("select from executions where queued")).toHaveLength(9);

  hold.open(says("Done."));
  await ship.settle();
  expect((await ship.executions("bot")).map(({ status }) => status)).toEqual(Array(13).fill("completed"));
  expect([ship.model.calls.length, ship.receiver.results().length]).toEqual([13, 13]);
});
