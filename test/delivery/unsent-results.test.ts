import { expect, test } from "vitest";
import { watchbill } from "../support/binary.ts";
import { numbered, quiet, startTelegram, subscriptionsOf } from "../support/chat.ts";
import { eventsOf } from "../support/events.ts";
import { startReceiver } from "../support/http.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

const resultsOf = async (ship) => (await ship.get("/v1/deliveries?kind=result")).data;
const resend = (ship, { id }) => ship.request("POST", `/v1/deliveries/${id}/resend`);

/** A robot with two results that its channel `hook` has not taken, and working channels `a` and `b`. */
async function withUnsent(statuses = [410]) {
  const [a, b] = [await startReceiver(), await startReceiver()];
  const deliveringTo = (...names) => ({
    channels: { a: a.channel, b: b.channel },
    robots: { bot: simpleRobot({ deliver: names.map((channel) => ({ channel })) }) },
  });
  const ship = await startWatchbill({ config: deliveringTo("hook"), script: numbered, statuses });
  await ship.run("bot");
  await ship.ended(await ship.trigger("bot"));
  await quiet(ship);
  return { ship, a, b, deliveringTo };
}

test.each([
  ["held", 410],
  ["being retried", 503],
])("results that are %s follow the robot to each of its new targets, in order", async (_, status) => {
  const { ship, a, b, deliveringTo } = await withUnsent([status]);
  const ids = (await resultsOf(ship)).map(({ id }) => id);
  await ship.apply(deliveringTo("a", "b"));
  await quiet(ship);
  for (const receiver of [a, b]) expect(receiver.results()).toEqual(["Result 1", "Result 2"]);
  expect((await resultsOf(ship)).slice(0, 2)).toMatchObject(
    ids.map((id) => ({ id, status: "sent", channel: "a" })),
  );
});

test("apply says when results are left with no target, and they can be sent once there is one", async () => {
  const { ship, a, deliveringTo } = await withUnsent();
  ship.write(deliveringTo());
  const warning = "2 unsent results are left with no target";
  expect((await watchbill(ship, "apply", "--dry-run")).stdout).toContain(warning);
  expect((await watchbill(ship, "apply")).stdout).toContain(warning);
  const [first, second] = await resultsOf(ship);
  expect(await resend(ship, first)).toMatchObject({
    status: 409,
    body: { error_description: expect.stringContaining("Add a target") },
  });

  await ship.apply(deliveringTo("a"));
  expect((await watchbill(ship, "resend", first.id)).stdout).toContain("result to a: sent");
  await resend(ship, second);
  await quiet(ship);
  expect(a.results()).toEqual(["Result 1", "Result 2"]);
});

test("results follow a change made over the API too", async () => {
  const a = await startReceiver();
  const ship = await startWatchbill({
    config: { channels: { a: a.channel } },
    script: numbered,
    statuses: [410],
  });
  const plan = [{ executor_type: "assistant", executor_id: "scout", description: "Look." }];
  const deliveringTo = (channel) => ({ robot_config: { plan, deliver: [{ channel }] } });
  await ship.ok("POST", "/v1/robots", { member_id: "bot", display_name: "Bot", ...deliveringTo("hook") });
  await ship.run("bot");
  await ship.ok("PUT", "/v1/robots/bot", deliveringTo("a"));
  await quiet(ship);
  expect(a.results()).toEqual(["Result 1"]);
});

test("a person's held results follow them to another channel, and pass to nobody else", async () => {
  const a = await startReceiver();
  const serving = (channel, ...names) => ({
    channels: { a: a.channel },
    robots: {
      bot: simpleRobot({
        per_subscriber: true,
        settings: { name: "Your name" },
        clock: { times: ["09:00"], tz: "UTC" },
        deliver: names.map((name) => ({ channel, with: { name } })),
      }),
    },
  });
  const ship = await startWatchbill({
    config: serving("hook", "ann", "bob"),
    script: (made) => says(/\(Your name\): (\w+)/.exec(made.system + made.prompt)[1]),
    statuses: [410, 410],
  });
  await ship.advance(3_600_000);
  await quiet(ship);
  await ship.apply(serving("a", "eve", "ann"));
  await quiet(ship);
  expect(a.results()).toEqual(["ann"]);
  const [bobs] = (await ship.get("/v1/deliveries?kind=result&status=failed")).data;
  expect((await resend(ship, bobs)).status).toBe(409);
});

test("removing a subscription says how many results it cancels, and the log has each", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ deliver: [] }) } },
    script: numbered,
    statuses: [410],
  });
  const { id } = await ship.ok("POST", "/v1/subscriptions", { robot: "bot", channel: "hook" });
  await ship.run("bot");
  expect(await ship.ok("DELETE", `/v1/subscriptions/${id}`)).toMatchObject({ cancelled_results: 1 });
  await until(async () =>
    (await eventsOf(ship, "delivery.cancelled")).some(({ payload }) => payload.kind === "result"),
  );
});

test("after a rebind, history still says where each delivery went", async () => {
  const telegram = await startTelegram();
  const ship = await startWatchbill({
    config: { channels: { tg: telegram.channel }, robots: { bot: simpleRobot() } },
    script: numbered,
  });
  const first = await ship.run("bot");
  const [{ id }] = await subscriptionsOf(ship);
  await ship.ok("POST", `/v1/subscriptions/${id}/rebind`, { channel: "tg", to: "-1" });
  await ship.run("bot");
  expect((await resultsOf(ship)).map(({ channel }) => channel)).toEqual(["hook", "tg"]);
  expect((await ship.execution(first.id)).delivery).toEqual(first.delivery);
});

test("the notice of a pause is recorded where it arrived", async () => {
  const ops = await startReceiver();
  const ship = await startWatchbill({
    config: { channels: { ops: ops.channel }, notices: { channel: "ops" }, robots: { bot: simpleRobot() } },
    script: numbered,
    statuses: [410],
  });
  await ship.run("bot");
  expect((await ship.get("/v1/deliveries?kind=notice")).data).toMatchObject([
    { status: "sent", channel: "ops" },
  ]);
});

test("a renamed robot's past stays readable, and its subscriptions and held results return with it", async () => {
  const a = await startReceiver();
  const named = (name) => ({ channels: { a: a.channel }, robots: { [name]: simpleRobot() } });
  const ship = await startWatchbill({ config: named("bot"), script: numbered, statuses: [503] });
  await ship.ok("POST", "/v1/subscriptions", { robot: "bot", channel: "a" });
  const run = await ship.run("bot");
  const before = await subscriptionsOf(ship, "robot=bot");

  const changes = await ship.apply(named("renamed"));
  expect(await ship.executions("bot")).toMatchObject([{ id: run.id }]);
  expect((await ship.get("/v1/robots/bot/results")).total).toBe(1);
  expect((await watchbill(ship, "logs", "bot")).stdout).toContain("Result 1");
  expect(await subscriptionsOf(ship, "robot=bot")).toMatchObject(
    before.map(({ id }) => ({ id, retired: true })),
  );
  expect(changes).toContainEqual(
    expect.objectContaining({
      name: "bot",
      action: "retired",
      note: "1 unsent result is held until it is declared again.",
    }),
  );

  await ship.apply(named("bot"));
  expect(await subscriptionsOf(ship, "robot=bot")).toEqual(before);
  await ship.run("bot");
  for (const receiver of [ship.receiver, a]) expect(receiver.results()).toEqual(["Result 1", "Result 2"]);
});

test("the result of a run that outlives its robot is held for the robot's return", async () => {
  const slow = gate();
  const config = { robots: { bot: simpleRobot() } };
  const ship = await startWatchbill({ config, script: [() => slow.opened] });
  const id = await ship.trigger("bot");
  await until(() => ship.model.calls.length === 1);
  await ship.apply({ robots: { renamed: simpleRobot() } });
  slow.open(says("Late."));
  await ship.ended(id);
  await ship.apply(config);
  await quiet(ship);
  expect(ship.receiver.results()).toEqual(["Late."]);
});
