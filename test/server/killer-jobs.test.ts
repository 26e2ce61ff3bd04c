import { expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../src/db/database.ts";
import { apartIfSuspect } from "../../src/db/jobs/crashes.ts";
import { postInbound, quiet } from "../support/chat.ts";
import { concernsOf, pass } from "../support/health.ts";
import { startHttp } from "../support/http.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

// A real crash loop is in runs/crashes.test.ts. These start from the count that one leaves behind.

/** The table's next job finds that it has been resumed too often. */
const killsServers = (ship, table, where = "true") =>
  ship.sql(`create function crashed() returns trigger language plpgsql as $$
      begin new.resumes = 4; return new; end $$;
    create trigger crashed before update on ${table} for each row
    when (old.attempt = -1 and new.attempt = 0 and ${where}) execute function crashed()`);

const recovers = (ship, table) => ship.sql(`drop trigger crashed on ${table}`);

test("a delivery that keeps killing its server is given up and told, and the next one is sent", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: ({ number }) => says(`Result ${number}`),
  });
  await killsServers(ship, "subscriptions");
  await ship.run("bot");
  await quiet(ship);
  await recovers(ship, "subscriptions");
  await ship.run("bot");
  expect(ship.receiver.results()).toEqual(["Result 2"]);
  expect(ship.receiver.notices()[0]).toContain("was given up: Sending it was resumed 3 times");
  expect(await concernsOf(ship)).toMatchObject([{ kind: "undelivered" }]);
});

test("a chat message that keeps killing its server is given up and told, and the next one is answered", async () => {
  const sent = [];
  const telegram = await startHttp(({ url, body }) => {
    if (url.endsWith("sendMessage")) sent.push(body);
    return JSON.stringify({ ok: true, result: { id: 123, message_id: 1, username: "bot" } });
  });
  const tg = {
    platform: "telegram",
    base_url: telegram.url,
    bot_token: "123:abc",
    mode: "webhook",
    secret_token: "open-sesame",
  };
  const ship = await startWatchbill({ config: { channels: { tg }, notices: { channel: "hook" } } });
  async function say(id) {
    const message = { message_id: id, from: { id: 7 }, chat: { id: 7, type: "private" }, text: "/help" };
    await postInbound(
      ship,
      "tg",
      { update_id: id, message },
      { "x-telegram-bot-api-secret-token": "open-sesame" },
    );
    await quiet(ship);
  }
  await killsServers(ship, "inboxes");
  await say(1);
  expect(sent).toEqual([]);
  expect(ship.receiver.notices()).toEqual([
    expect.stringContaining("A message to the channel tg was given up"),
  ]);
  await recovers(ship, "inboxes");
  await say(2);
  expect(sent).toHaveLength(1);
});

test("of events that are lost with their consumer again and again, only the one to blame is given up", async () => {
  const ship = await startWatchbill();
  const queue = "/v1/queues/services.shop.orders";
  const take = async () =>
    (await ship.ok("POST", `${queue}/take`, { types: ["shop.*"], limit: 10, wait_ms: 0 })).data;
  const crash = () => ship.sql("update queue_items set held_until = '-infinity'");
  await take();
  for (const name of ["poison", "sound"])
    await ship.ok("POST", "/v1/events", {
      event_type: `shop.${name}`,
      source: { host: "shop", type: "manual" },
      payload: {},
    });
  const names = async () => (await take()).map(({ body }) => JSON.parse(body).event_type);
  await until(async () => (await ship.get("/v1/events?type=shop.*")).data.length === 2);

  const batches = [];
  for (let round = 0; round < 6; round++) batches.push(await names().finally(crash));
  const both = ["shop.poison", "shop.sound"];
  expect(batches).toEqual([both, both, both, ["shop.poison"], [], ["shop.sound"]]);
  expect(await ship.sql("select error from dead_letters")).toEqual([
    { error: expect.stringContaining("resumed 3 times") },
  ]);
});

test("an event that the server itself has given up is a concern and a notice, until it is sent again", async () => {
  const bot = simpleRobot({ events: [{ type: "event", source: "shop.*" }] });
  const ship = await startWatchbill({
    config: { robots: { bot }, notices: { channel: "hook" } },
    script: () => says("Fine."),
  });
  await ship.sql("alter table queue_items alter takes set default 4");
  await ship.ok("POST", "/v1/events", {
    event_type: "shop.order",
    source: { host: "shop", type: "manual" },
    payload: {},
  });
  await until(async () => (await concernsOf(ship)).length > 0);
  await pass(ship, 0);
  expect(await concernsOf(ship)).toMatchObject([{ kind: "dead_letters", count: 1 }]);
  expect(ship.receiver.notices()).toEqual([expect.stringContaining("gave up on an event")]);

  await ship.sql("alter table queue_items alter takes set default 0");
  await ship.ok("POST", "/v1/dead-letters/resend", { queue: "services.watchbill.robot_triggers" });
  await until(() => ship.receiver.results().length === 1);
  expect(await concernsOf(ship)).toEqual([]);
});

test("last tries begin one at a time, so that a crash takes no other work along", async () => {
  const answer = gate();
  const ship = await startWatchbill({
    config: { robots: { one: simpleRobot(), two: simpleRobot() } },
    script: () => answer.opened.then(() => says("Fine.")),
  });
  await Promise.all([ship.trigger("one"), ship.trigger("two")]);
  await until(() => ship.model.calls.length === 2);
  const rows = await ship.sql("update executions set resumes = 2 returning id");
  const db = openDatabase(ship.databaseUrl);
  onTestFinished(() => db.destroy());
  const made = new Map();
  const core = { db, state: (make) => made.get(make) ?? made.set(make, make()).get(make) };
  const steps = [];
  const work = async () => {
    steps.push("begins");
    await ship.sql("select pg_sleep(0.1)");
    steps.push("ends");
  };
  const { signal } = new AbortController();
  await Promise.all(
    rows.map(({ id }) => apartIfSuspect(core, { table: "executions", row: id, attempt: 3 }, signal, work)),
  );
  expect(steps).toEqual(["begins", "ends", "begins", "ends"]);
  answer.open();
});
