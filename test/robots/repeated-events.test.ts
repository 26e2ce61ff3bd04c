import { expect, test } from "vitest";
import { transact } from "../../src/db/core.ts";
import { answerTo, publish } from "../support/events.ts";
import { startReceiver } from "../support/http.ts";
import { failsWith, says, stalls } from "../support/model.ts";
import { simpleRobot, TOKEN } from "../support/project.ts";
import { clientOf } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const dedupe = { fields: ["group"], window: "4h" };
const events = [
  { type: "webhook", source: "alerts", dedupe },
  { type: "event", source: "alert.fired", dedupe },
];
const start = (script) => startWatchbill({ config: { robots: { bot: simpleRobot({ events }) } }, script });

/** The first run's model reply, the mode that it is asked for, and what is then done to it. */
const ENDINGS = {
  failed: { script: [failsWith(401)] },
  "was cancelled": {
    script: [stalls()],
    async end(ship, id) {
      await until(() => ship.model.calls.length);
      await clientOf(ship).cancelExecution("bot", id);
    },
  },
  "was a dry run": { script: [], executor_mode: "dryrun" },
};
const CASES = Object.keys(ENDINGS).flatMap((ending) => [
  [ending, "id", { event_id: "e1" }],
  [ending, "dedupe key", { group: "disk" }],
]);

test.each(CASES)("an alert whose run %s uses up no %s", async (ending, _key, data) => {
  const { script, executor_mode, end } = ENDINGS[ending];
  const ship = await start([...script, says("Disk is full.")]);
  const first = await ship.trigger("bot", { trigger_type: "event", source: "alerts", data, executor_mode });
  await end?.(ship, first);
  await ship.ended(first);

  const send = () => clientOf(ship).sendHook("bot", "alerts", data);
  const second = await send();
  expect(second.duplicate).toBeUndefined();
  await ship.settle();
  expect(await send()).toMatchObject({ duplicate: true, execution_id: second.execution_id });
  expect(ship.receiver.results()).toEqual(["Disk is full."]);
  const started = (await ship.receipts("bot")).flatMap(({ execution_id }) => execution_id ?? []);
  expect(started).toEqual([first, second.execution_id]);
  expect((await ship.get("/v1/concerns")).data).toEqual([]);
});

test("an event from the log whose run failed runs when one like it comes, or when it is replayed", async () => {
  const ship = await start([failsWith(401), says("Disk."), failsWith(401), says("Memory.")]);
  async function runs(count) {
    await until(async () => (await ship.receipts("bot")).length >= count);
    await ship.settle();
  }
  for (const [at, group] of ["disk", "disk"].entries())
    await publish(ship, "alert.fired", { group }).then(() => runs(at + 1));
  expect(ship.receiver.results()).toEqual(["Disk."]);

  const { seq } = await publish(ship, "alert.fired", { group: "memory" });
  await runs(3);
  const replay = await publish(ship, "bloodbank.event.replay", {
    queue: "services.watchbill.robot_triggers",
    after: seq - 1,
  });
  await answerTo(ship, replay, "bloodbank.command.completed");
  await runs(4);
  expect(ship.receiver.results()).toEqual(["Disk.", "Memory."]);
});

test("an alert whose failed run was retried by hand does not run a third time", async () => {
  const ship = await start([failsWith(401), says("Disk is full.")]);
  const api = clientOf(ship);
  const first = await api.sendHook("bot", "alerts", { event_id: "e1", group: "disk" });
  await ship.ended(first.execution_id);
  const { execution_id } = await api.retryExecution("bot", first.execution_id);
  for (const data of [{ event_id: "e1" }, { group: "disk" }])
    expect(await api.sendHook("bot", "alerts", data)).toMatchObject({ duplicate: true, execution_id });
});

test("a personal robot runs a repeated alert only for the subscribers whose runs failed", async () => {
  const [oslo, bergen] = [await startReceiver(), await startReceiver()];
  const deliver = ["Oslo", "Bergen"].map((city) => ({ channel: city, with: { city } }));
  const bot = simpleRobot({ events, per_subscriber: true, settings: { city: "Their city." }, deliver });
  let broken = true;
  const ship = await startWatchbill({
    config: { channels: { Oslo: oslo.channel, Bergen: bergen.channel }, robots: { bot } },
    script: ({ body }) => (broken && JSON.stringify(body).includes("Oslo") ? failsWith(401) : says("Storm.")),
  });
  for (let sent = 0; sent < 3; sent++) {
    await clientOf(ship).sendHook("bot", "alerts", { event_id: "e1" });
    await ship.settle();
    broken = false;
  }
  expect([oslo.results(), bergen.results()]).toEqual([["Storm."], ["Storm."]]);
});

test.each([
  ["id", "/v1/hooks/bot/alerts", { event_id: "e1" }],
  ["dedupe key", "/v1/hooks/bot/alerts", { group: "disk" }],
  ["id", "/v1/robots/bot/trigger", { trigger_type: "event", source: "alerts", data: { event_id: "e1" } }],
])("a copy whose sender has hung up does not redo a failed run of its %s, at %s", async (_, path, body) => {
  const ship = await start([failsWith(401), says("Disk is full.")]);
  await ship.ended((await ship.ok("POST", path, body)).execution_id);
  await ship.settle();
  const blocked =
    "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";

  await transact(ship.server.engine, async (tx) => {
    await tx.db.selectFrom("robots").select("id").forUpdate().execute();
    const sender = new AbortController();
    const headers = { authorization: `Bearer ${TOKEN}` };
    const sent = fetch(ship.url + path, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal: sender.signal,
    });
    await until(async () => (await ship.sql(blocked)).length > 0);
    sender.abort();
    await expect(sent).rejects.toThrow("aborted");
    // The server has seen the hang-up by the time that it answers a later request.
    await ship.receipts("bot");
  });
  await until(async () => (await ship.sql(blocked)).length === 0);
  await ship.sql("select from robots for update");

  expect(await ship.executions("bot")).toHaveLength(1);
  expect((await ship.ok("POST", path, body)).accepted).toBe(true);
});
