import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { spawnWatchbill, watchbill } from "../support/binary.ts";
import { eventsOf, publish } from "../support/events.ts";
import { failsWith, says } from "../support/model.ts";
import { simpleRobot, TOKEN } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

const on = (source, more) => simpleRobot({ events: [{ type: "event", source, ...more }] });
const start = (robots) => startWatchbill({ config: { robots }, script: () => says("Done.") });
const receiptsOf = (ship, robot, count) =>
  until(async () => (await ship.receipts(robot)).length >= count && ship.receipts(robot));

test("an event starts the robots whose pattern and filter fit, once, and is a cause of all that they emit", async () => {
  const ship = await start({});
  await ship.apply({ robots: { bot: on("shop.order.*", { filter: { big: true } }) } });
  await publish(ship, "shop.refund.made", { big: true });
  await publish(ship, "shop.order.placed", { big: false });
  const event = await publish(ship, "shop.order.placed", { big: true });
  const [filtered, ran] = await receiptsOf(ship, "bot", 2);
  await ship.settle();
  expect([filtered.reason, ran.outcome]).toEqual([expect.stringContaining("filtered out"), "ran"]);
  expect(ship.model.calls[0].prompt).toContain('"data":{"big":true}');

  await until(async () => (await eventsOf(ship, "delivery.sent")).length);
  const emitted = (await eventsOf(ship, "#")).filter(
    ({ event_type, payload }) =>
      payload.execution_id === ran.execution_id && !event_type.startsWith("receipt."),
  );
  expect(emitted.length).toBeGreaterThan(10);
  for (const { correlation_ids } of emitted) expect(correlation_ids).toContain(event.event_id);
  expect(emitted.find(({ event_type }) => event_type === "task.completed").agent_context).toEqual({
    type: "custom",
    name: "scout",
    instance_id: ran.execution_id,
  });

  await publish(ship, "bloodbank.event.replay", {
    queue: "services.watchbill.robot_triggers",
    after: event.seq - 1,
  });
  await until(
    async () =>
      (await eventsOf(ship, "bloodbank.command.completed")).length &&
      (await ship.sql("select 1 from queue_items")).length === 0,
  );
  expect(await ship.executions("bot")).toHaveLength(1);
});

test("a robot's own events never start it, and two robots that start each other are cut off", async () => {
  const ship = await start({ ping: on("task.completed"), pong: on("task.completed") });
  await ship.trigger("ping");
  const receipts = await receiptsOf(ship, "pong", 3);
  expect(receipts.map(({ outcome }) => outcome)).toEqual(["ran", "ran", "skipped"]);
  expect(receipts[2].reason).toContain("chain of robots was cut");
  expect([(await ship.executions("ping")).length, (await ship.receipts("ping")).length]).toEqual([3, 2]);
});

test("a preview's events start no robot", async () => {
  const ship = await start({ bot: simpleRobot(), next: on("task.completed") });
  await watchbill(ship, "run", "bot", "--preview", "--url", ship.url);
  expect(ship.model.calls).toHaveLength(1);
  const id = await ship.trigger("bot");
  const [{ execution_id }] = await receiptsOf(ship, "next", 1);
  expect((await ship.execution(execution_id)).input.data.execution_id).toBe(id);
});

test("`events` tails the log and draws a chain, and the example service sees a failed run", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: on("demo.go") } },
    script: [failsWith(402, "No credit")],
  });
  const env = { PATH: process.env.PATH, WATCHBILL_URL: ship.url, WATCHBILL_TOKEN: TOKEN };
  const service = spawn(process.execPath, ["examples/services/failure-watch.mjs"], { env });
  onTestFinished(() => void service.kill());
  let said = "";
  for (const stream of [service.stdout, service.stderr])
    stream.on("data", (text) => {
      said += text;
    });
  await publish(ship, "demo.first");
  const tail = spawnWatchbill(ship, ["events", "--follow", "--type", "demo.*"]);
  await until(() => said.includes("Watching") && tail.output.stdout.includes("demo.first"));

  const { event_id } = await publish(ship, "demo.go");
  await until(() => said.includes("bot failed:") && tail.output.stdout.includes(`demo.go  ${event_id}`));
  const { stdout } = await watchbill(ship, "events", "chain", event_id);
  expect(stdout).toMatch(
    /^demo\.go .*◀\n└─ execution\.created .*\n {3}├─ execution\.started .*execution\.failed/s,
  );
  expect((await watchbill(ship, "events", "dead")).stdout).toBe("There are no dead letters.\n");
});

test("twenty events on the log at once wait their turn, and hold up no other robot", async () => {
  const slow = gate();
  const robots = {
    busy: { ...on("demo.go"), plan: [{ agent: "scout", description: "Take long." }] },
    other: on("demo.other"),
  };
  const ship = await startWatchbill({
    config: { robots },
    script: ({ prompt }) => (prompt.includes("Take long.") ? slow.opened : says("Other.")),
  });
  await Promise.all(Array.from({ length: 20 }, () => publish(ship, "demo.go")));
  await publish(ship, "demo.other");
  await until(() => ship.receiver.results().includes("Other."));
  expect((await receiptsOf(ship, "busy", 20)).map(({ outcome }) => outcome)).toEqual(Array(20).fill("ran"));

  slow.open(says("Done."));
  await ship.settle();
  expect(ship.receiver.results()).toEqual(["Other.", ...Array(20).fill("Done.")]);
  expect(ship.receiver.notices()).toEqual([]);
});
