import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { createTeardown } from "../../src/server/teardown.ts";
import { manualClock } from "../support/clock.ts";
import { pass } from "../support/health.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { never, until } from "../support/until.ts";

const hooked = simpleRobot({
  events: [{ type: "webhook", source: "alerts", secret: "open-sesame", filter: { real: true } }],
});
const ticking = simpleRobot({ autonomous_mode: true, clock: { every: "1s" } });

/** Holds the rows that a query locks, until the function that it gives is called. */
async function lock(ship, statement) {
  const client = new pg.Client(ship.databaseUrl);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`begin; ${statement}`);
  return () => client.query("rollback");
}

const waitingForLocks = async (ship) =>
  (
    await ship.sql(
      "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
    )
  ).length;

test.each([
  ["its secret", { authorization: "Bearer open-sesame" }],
  ["a token", {}],
])("a burst of hooks with %s to one robot takes no connection that another needs", async (_, headers) => {
  const ship = await startWatchbill({ config: { robots: { hooked, ticking } }, script: () => says("Fine.") });
  await ship.settle();
  const unlock = await lock(ship, "select from robots where member_id = 'hooked' for update");
  const burst = Array.from({ length: 100 }, (_, at) =>
    ship.request(
      "POST",
      "/v1/hooks/hooked/alerts",
      { real: at < 3 },
      { ...headers, "idempotency-key": `${at % 50}` },
    ),
  );
  await until(() => waitingForLocks(ship));
  await pass(ship, 1000);
  expect(await ship.executions("ticking")).toMatchObject([{ status: "completed" }, { status: "completed" }]);
  expect(await waitingForLocks(ship)).toBe(1);

  await unlock();
  expect(new Set((await Promise.all(burst)).map(({ status }) => status))).toEqual(new Set([202]));
  expect(await ship.executions("hooked")).toHaveLength(3);
});

test("the clock fires while requests hold every connection of theirs", async () => {
  const ship = await startWatchbill({ config: { robots: { hooked, ticking } }, script: () => says("Fine.") });
  await ship.settle();
  const unlock = await lock(ship, "lock table memories");
  const { db } = ship.server.engine;
  const requests = Array.from({ length: 16 }, () => db.selectFrom("memories").select("id").execute());
  await until(async () => (await waitingForLocks(ship)) === 16);
  ship.clock.set(ship.clock.now().getTime() + 1000);
  await until(async () => (await ship.sql("select from receipts")).length === 2);
  expect((await ship.request("GET", "/healthz")).status).toBe(200);
  expect(await waitingForLocks(ship)).toBeGreaterThanOrEqual(16);
  await unlock();
  await Promise.all(requests);
});

test("/metrics says that the database does not answer before Prometheus gives up", async () => {
  const ship = await startWatchbill({ config: { robots: { hooked } } });
  const unlock = await lock(ship, "lock table dead_letters");
  const scrape = fetch(`${ship.server.url}/metrics`);
  const waiting = "select from pg_stat_activity where datname = current_database() and query like $1";
  await until(async () => (await ship.sql(waiting, ["select count(*) as value from dead_letters"])).length);
  ship.clock.set(ship.clock.now().getTime() + 4000);
  expect(await (await scrape).text()).toContain("watchbill_database_up 0");
  await unlock();
});

test.each([
  [
    "clock",
    "alter table schedules rename next_due_at to gone",
    "alter table schedules rename gone to next_due_at",
  ],
  ["workers", "alter table job rename start_after to gone", "alter table job rename gone to start_after"],
])("/healthz fails while the %s cannot work", async (part, breakIt, mendIt) => {
  const ship = await startWatchbill({ config: { robots: { hooked } } });
  const health = () => ship.request("GET", "/healthz");
  expect(await health()).toMatchObject({ status: 200, body: { status: "ok" } });
  await ship.sql(breakIt);
  await ship.server.tick();
  await until(async () => (await health()).status === 503);
  expect((await health()).body.stopped).toEqual([part]);
  await ship.sql(mendIt);
  await until(async () => (await health()).status === 200);
});

test("what will not stop is left at its deadline, and the rest is still stopped", async () => {
  const clock = manualClock(0);
  const said = [];
  const teardown = createTeardown(({ message }) => said.push(message), clock);
  teardown.add("the log", () => said.push("Closed."));
  teardown.add("the broker", never);
  const stopped = teardown.run();
  clock.set(5000);
  await stopped;
  expect(said).toEqual(["Gave up waiting for the broker to stop, after 5 s.", "Closed."]);
});
