import { execFile, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { deterministicId, openTransport } from "../../src/events/client.ts";
import { startFeedbackRouter } from "../../src/services/feedback-router.ts";
import { apiOf } from "../support/api.ts";
import { spawnWatchbill, watchbill } from "../support/binary.ts";
import { createBroker } from "../support/broker.ts";
import { manualClock } from "../support/clock.ts";
import { answerTo, envelope, eventsOf, publish } from "../support/events.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { simpleRobot, TOKEN } from "../support/project.ts";
import { clientFor } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

const REQUESTED = "agent.feedback.requested";
const RESPONSE = "agent.feedback.response";
const ask = (ship, more, ...rest) =>
  publish(ship, REQUESTED, { agent_id: "scout", message: "Cover Q3 too", ...more }, ...rest);

async function typesInChain(ship, { event_id }) {
  const { events } = await ship.get(`/v1/events/${event_id}/chain?expand=true`);
  return events.map(({ event_type }) => event_type);
}

test("rules 1 and 3: an idle agent is started, and the chain holds its events and one response, also after redelivery", async () => {
  const ship = await startWatchbill({ script: [says("Will do.")] });
  const earlier = await publish(ship, "demo.cause");
  const request = await ask(
    ship,
    { letta_agent_id: "L1", context: { quarter: 3 } },
    { correlation_ids: [earlier.event_id] },
  );
  const response = await answerTo(ship, request, RESPONSE);
  expect(response).toMatchObject({
    event_id: deterministicId(RESPONSE, { request_id: request.event_id }),
    correlation_ids: [request.event_id, earlier.event_id],
    agent_context: { type: "custom", name: "scout", instance_id: response.payload.metadata.execution_id },
    payload: {
      agent_id: "scout",
      letta_agent_id: "L1",
      response: "Will do.",
      status: "ok",
      metadata: { mode: "started" },
    },
  });
  expect(ship.model.calls[0]).toMatchObject({
    system: expect.stringContaining("You are the scout."),
    prompt: 'Cover Q3 too\n\n<context>\n{"quarter":3}\n</context>',
  });
  expect(await eventsOf(ship, "bloodbank.#")).toEqual([]);

  const replay = await publish(ship, "bloodbank.event.replay", {
    queue: "services.agentforge.feedback_router",
    after: 0,
  });
  expect((await answerTo(ship, replay, "bloodbank.command.completed")).payload.count).toBe(1);
  await until(async () => (await ship.sql("select 1 from queue_items")).length === 0);
  const types = await typesInChain(ship, request);
  expect(types).toEqual(
    expect.arrayContaining(["execution.created", "execution.started", "execution.completed"]),
  );
  expect(types.filter((type) => type === RESPONSE)).toHaveLength(1);
  expect(ship.model.calls).toHaveLength(1);
  expect((await ship.get("/v1/dead-letters")).data).toEqual([]);
});

test("a failed execution and an unknown agent are answered too", async () => {
  const ship = await startWatchbill({ script: [failsWith(402, "No credit")] });
  const request = await ask(ship);
  expect((await answerTo(ship, request, RESPONSE)).payload).toMatchObject({
    status: "error",
    response: "",
    error_message: expect.stringContaining("No credit"),
  });
  expect(await typesInChain(ship, request)).toEqual(expect.arrayContaining(["execution.failed", RESPONSE]));
  expect(
    (await answerTo(ship, await ask(ship, { agent_id: "scuot" }), RESPONSE)).payload.error_message,
  ).toContain('Did you mean "scout"?');
});

test.each([
  [
    "reads it between two steps",
    [callsTool("none"), callsTool("other", {}, { text: "Q3 is in." }), says("The report.")],
    "injected",
  ],
  ["ends before reading it, and is started for it", [says("The report."), says("Q3 is in.")], "started"],
])("a running agent %s", async (_, [inFlight, ...rest], mode) => {
  const slow = gate();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: [() => slow.opened, ...rest],
  });
  const run = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  const request = await ask(ship);
  await answerTo(ship, request, "message.sent");
  slow.open(inFlight);

  const { payload } = await answerTo(ship, request, RESPONSE);
  expect(payload).toMatchObject({ status: "ok", response: "Q3 is in.", metadata: { mode } });
  expect(payload.metadata.execution_id === run).toBe(mode === "injected");
  expect((await ship.ended(run)).delivery.content.body).toBe("The report.");
  expect(ship.model.calls.at(-1).prompt.match(/Cover Q3 too/g)).toHaveLength(1);
});

test("a member's feedback does not reach into the run of a robot that is not theirs", async () => {
  const slow = gate();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: ({ number }) => (number === 1 ? slow.opened : says("Noted.")),
  });
  await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  const member = apiOf(ship.url, ship, (await clientFor(ship, "ann", "default")).token);
  expect((await answerTo(ship, await ask(member), RESPONSE)).payload.metadata.mode).toBe("started");
  expect(
    await member.ok("POST", "/v1/agents/scout/feedback", { request_id: "r1", message: "Hi" }),
  ).toMatchObject({
    mode: "started",
  });
  slow.open(says("The report."));
});

test("a repeat that comes after the transcript was pruned is answered, and starts nothing", async () => {
  const slow = gate();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: [() => slow.opened, says("Q3 is in.")],
  });
  const run = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  const request = await ask(ship);
  await answerTo(ship, request, "message.sent");
  slow.open(callsTool("none"));
  await answerTo(ship, request, RESPONSE);
  await ship.ended(run);
  await ship.sql("delete from transcript_entries");
  const repeat = { request_id: request.event_id, message: "Cover Q3 too" };
  expect(await ship.ok("POST", "/v1/agents/scout/feedback", repeat)).toMatchObject({
    status: "error",
    error_message: expect.stringContaining("no longer kept"),
  });
  expect(ship.model.calls).toHaveLength(2);
});

test("the route answers 202 after 30 s, and a repeat joins the first call", async () => {
  const slow = gate();
  const ship = await startWatchbill({ script: [() => slow.opened] });
  const call = () => ship.request("POST", "/v1/agents/scout/feedback", { request_id: "r1", message: "Hi" });
  let first;
  call().then((reply) => {
    first = reply;
  });
  await until(async () => first ?? (ship.model.calls.length === 1 && void (await ship.advance(5000))));
  expect(first).toMatchObject({ status: 202, body: { status: "pending", mode: "started" } });
  slow.open(says("Hello."));
  for (const reply of await Promise.all([call(), call()]))
    expect(reply).toEqual({ status: 200, body: { ...first.body, status: "ok", response: "Hello." } });
  expect(ship.model.calls).toHaveLength(1);
});

test.each([
  [
    "five tries at a failing server",
    () => Response.json({ error_description: "Down." }, { status: 503 }),
    5,
    "Down.",
  ],
  [
    "ten minutes with no answer",
    () => Response.json({ status: "pending" }, { status: 202 }),
    20,
    "10 minutes",
  ],
])("the router answers with an error after %s", async (_, reply, calls, text) => {
  const ship = await startWatchbill({ services: [] });
  const transport = await openTransport({ env: { WATCHBILL_URL: ship.url, WATCHBILL_TOKEN: TOKEN } });
  const clock = manualClock(0);
  let made = 0;
  async function post() {
    made++;
    clock.set(clock.now().getTime() + 30_000);
    return reply();
  }
  onTestFinished(
    (
      await startFeedbackRouter({
        transport,
        post,
        clock: { ...clock, at: (_, action) => clock.at(0, action) },
      })
    ).stop,
  );
  expect((await answerTo(ship, await ask(ship), RESPONSE)).payload).toMatchObject({
    status: "error",
    error_message: expect.stringContaining(text),
  });
  expect(made).toBe(calls);
});

async function startRouter(ship, broker) {
  const router = spawnWatchbill(
    { folder: ship.folder, env: { AMQP_URL: broker.url, WATCHBILL_URL: ship.url, WATCHBILL_TOKEN: TOKEN } },
    ["feedback-router"],
  );
  await until(() => router.output.stderr.includes("Routing feedback"));
  return router;
}

test("the router runs alone with no database, and answers what was queued while it was down", async (context) => {
  const broker = await createBroker(context);
  const ship = await startWatchbill({ env: { AMQP_URL: broker.url }, script: [says("Will do.")] });
  expect(await watchbill({ folder: ship.folder, env: {} }, "feedback-router")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("AMQP_URL"),
  });
  const sound = { AMQP_URL: broker.url, WATCHBILL_URL: ship.url, WATCHBILL_TOKEN: TOKEN };
  for (const [mistake, advice] of [
    [{ WATCHBILL_URL: new URL(ship.url).host }, "is not a server's address"],
    [{ WATCHBILL_TOKEN: "two\nlines" }, "cannot be sent in a header"],
    [{ AMQP_URL: "nonsense" }, "amqp://USER:PASSWORD@HOST"],
  ])
    expect(
      await watchbill({ folder: ship.folder, env: { ...sound, ...mistake } }, "feedback-router"),
    ).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
  expect((await (await startRouter(ship, broker)).signal("SIGTERM")).code).toBe(0);

  const request = envelope(REQUESTED, { agent_id: "scout", message: "Hi" });
  await broker.publish(REQUESTED, request);
  await until(async () => (await eventsOf(ship, REQUESTED)).length);
  expect(ship.model.calls).toEqual([]);
  await startRouter(ship, broker);
  expect((await answerTo(ship, request, RESPONSE)).payload.response).toBe("Will do.");
});

test("a Python service on FastStream publishes a request and reads the response", async (context) => {
  const broker = await createBroker(context);
  const run = promisify(execFile);
  const venv = "node_modules/.cache/faststream";
  if (!existsSync(`${venv}/installed`)) {
    if (spawnSync("python3", ["-m", "venv", venv]).status !== 0 && !process.env.CI)
      context.skip("Python with venv is not installed: apt-get install python3-venv");
    await run(`${venv}/bin/pip`, ["install", "--quiet", "faststream[rabbit]==0.7.8"]);
    writeFileSync(`${venv}/installed`, "");
  }
  const ship = await startWatchbill({ env: { AMQP_URL: broker.url }, script: [says("Q3 is in.")] });
  await startRouter(ship, broker);
  const { stdout } = await run(`${venv}/bin/python`, ["test/events/faststream_peer.py"], {
    env: { AMQP_URL: broker.url },
    timeout: 90_000,
  });
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toEqual({
    response: "Q3 is in.",
    status: "ok",
    correlated: true,
  });
}, 300_000);

test("a team's member that is at work gets it between two steps too", async () => {
  const slow = gate();
  const config = {
    teams: { crew: { workers: ["scout"] } },
    robots: { bot: { plan: [{ team: "crew", description: "Go." }] } },
  };
  const ship = await startWatchbill({ config, script: [() => slow.opened, says("Q3 is in.")] });
  await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  const request = await ask(ship);
  await until(async () => (await ship.sql("select 1 from feedback_requests")).length);
  slow.open(callsTool("get-tasks"));
  expect((await answerTo(ship, request, RESPONSE)).payload).toMatchObject({
    response: "Q3 is in.",
    metadata: { mode: "injected" },
  });
});
