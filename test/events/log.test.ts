import { expect, test } from "vitest";
import { transact } from "../../src/db/core.ts";
import { appendEvent } from "../../src/events/append.ts";
import { deterministicId, Envelope } from "../../src/events/envelope.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

const stamped = (ship, after = 0) =>
  ship.sql("select seq::int, envelope from events where seq > $1 order by seq", [after]);

test("every change in a run is in the log, in order, naming its cause", async () => {
  const ship = await startWatchbill({ config: { robots: { bot: simpleRobot() } }, script: [says("Done.")] });
  const run = await ship.run("bot");
  await until(async () => (await ship.sql("select 1 from events where seq is null")).length === 0);

  const all = (await stamped(ship)).map(({ envelope }) => Envelope.parse(envelope));
  const [created, ...rest] = all.filter(({ payload }) => payload.execution_id === run.id);
  expect(all.map(({ event_type }) => event_type)).toEqual(
    expect.arrayContaining(["robot.created", "subscription.created"]),
  );
  expect([created, ...rest].map(({ event_type }) => event_type)).toEqual([
    "execution.created",
    "execution.started",
    "execution.phase.started",
    "task.created",
    "task.started",
    "task.completed",
    "execution.phase.completed",
    "execution.phase.started",
    "delivery.queued",
    "execution.phase.completed",
    "execution.completed",
    "delivery.sent",
  ]);
  for (const { correlation_ids } of rest) expect(correlation_ids).toEqual([created.event_id]);
});

test("a reader that follows seq gets an event that commits late, and none that rolls back", async () => {
  const ship = await startWatchbill();
  const write = (type, finish) =>
    transact(ship.server.engine, async (tx) => {
      appendEvent(tx, { type, workspaceId: "default", payload: {} });
      tx.beforeCommit(finish);
    });
  const [inserted, mayCommit] = [gate(), gate()];
  const late = write("test.late", () => {
    inserted.open();
    return mayCommit.opened;
  });
  await inserted.opened;
  await expect(write("test.undone", () => Promise.reject(new Error("undo")))).rejects.toThrow("undo");
  await write("test.prompt", async () => {});

  const cursor = await until(
    async () => (await stamped(ship)).find(({ envelope }) => envelope.event_type === "test.prompt")?.seq,
  );
  mayCommit.open();
  await late;
  await until(async () => (await stamped(ship, cursor)).length);
  expect((await stamped(ship, cursor)).map(({ envelope }) => envelope.event_type)).toEqual(["test.late"]);
});

test("deterministic ids match Bloodbank's", () => {
  expect(deterministicId("demo.thing.made", { b: "x", a: 1 })).toBe("af987064-b917-505e-ac04-73ee2de465c6");
});
