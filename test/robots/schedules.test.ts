import { expect, test } from "vitest";
import { failsWith, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { serveProject, startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

const scheduled = (clock, more) => ({ robots: { daily: simpleRobot({ clock, ...more }) } });
const start = (now, config, script = () => says("Done.")) => startWatchbill({ now, config, script });
const slots = async (ship, robot = "daily") =>
  (await ship.receipts(robot)).map(({ due_at, outcome }) => `${due_at.slice(5, 16)} ${outcome}`);
const nextRun = async (ship, robot = "daily") => (await ship.get(`/v1/robots/${robot}`)).next_run;

test("a scheduled run goes from the config to a webhook whose signature verifies", async () => {
  const ship = await start("2027-01-11T07:59:00Z", scheduled({ cron: "0 9 * * 1-5", tz: "Europe/Berlin" }));
  expect(await slots(ship)).toEqual([]);
  await ship.setTime("2027-01-11T08:00:00Z");
  await ship.settle();

  const [receipt] = await ship.receipts("daily");
  expect(receipt).toEqual({
    trigger_type: "clock",
    due_at: "2027-01-11T08:00:00.000Z",
    outcome: "ran",
    reason: null,
    execution_id: expect.any(String),
  });
  expect(ship.receiver.accepted).toEqual([
    {
      type: "result",
      timestamp: "2027-01-11T08:00:00.000Z",
      data: { robot: "daily", execution_id: receipt.execution_id, text: "Done." },
    },
  ]);
  expect(ship.model.calls).toHaveLength(1);
  expect(ship.model.calls[0].prompt).toMatch(/Monday,? 11 January 2027 at 09:00 in Europe\/Berlin/);
});

test("listing and editing a robot whose slot is due does not lose or double the slot", async () => {
  const ship = await start("2027-01-11T00:59:00Z", scheduled({ cron: "0 1 * * *" }));
  // The time passes with no timer fired: the tick has not come yet.
  ship.clock.now = () => new Date("2027-01-11T01:00:01Z");
  await ship.get("/v1/robots");
  await ship.apply(scheduled({ cron: "0 1 * * *" }, { system_prompt: "Be brief." }));
  await ship.server.tick();
  await ship.settle();
  expect(await slots(ship)).toEqual(["01-11T01:00 ran"]);
  expect(ship.model.calls).toHaveLength(1);
});

test("a slot in the spring gap runs once, as the gap ends", async () => {
  const ship = await start("2027-03-13T12:00:00Z", scheduled({ cron: "30 2 * * *", tz: "America/New_York" }));
  for (const time of ["06:30", "07:00", "07:30"]) await ship.setTime(`2027-03-14T${time}:00Z`);
  expect(await slots(ship)).toEqual(["03-14T07:00 ran"]);
  expect(await nextRun(ship)).toBe("2027-03-15T06:30:00.000Z");
});

test("a slot in the repeated hour runs once", async () => {
  const ship = await start("2027-11-06T12:00:00Z", scheduled({ cron: "30 1 * * *", tz: "America/New_York" }));
  for (const time of ["05:30", "06:10", "06:30"]) await ship.setTime(`2027-11-07T${time}:00Z`);
  expect(await slots(ship)).toEqual(["11-07T05:30 ran"]);
  expect(await nextRun(ship)).toBe("2027-11-08T06:30:00.000Z");
});

test("slots follow their zone through the year, and every schedule shows its zone", async () => {
  const robots = {
    daily: simpleRobot({ clock: { cron: "0 13 * * *", tz: "Pacific/Auckland" } }),
    plain: simpleRobot({ clock: { cron: "0 13 * * *" } }),
  };
  const ship = await start("2027-01-14T14:00:00Z", { robots });
  expect(await ship.get("/v1/robots/daily/status")).toMatchObject({
    tz: "Pacific/Auckland",
    next_run: "2027-01-15T00:00:00.000Z",
  });
  expect(await ship.get("/v1/robots/plain/status")).toMatchObject({
    tz: "UTC",
    next_run: "2027-01-15T13:00:00.000Z",
  });
  await ship.setTime("2027-07-14T12:00:00Z");
  expect(await nextRun(ship)).toBe("2027-07-15T01:00:00.000Z");
});

test("a wait too long for a timer neither fires early nor holds up other schedules", async () => {
  const robots = {
    daily: simpleRobot({ clock: { cron: "0 4 1 * *" } }),
    other: simpleRobot({ clock: { cron: "0 5 1 1 *" } }),
  };
  const ship = await start("2027-01-01T04:01:00Z", { robots });
  await ship.setTime("2027-01-01T05:00:00Z");
  await ship.setTime("2027-02-01T03:59:59Z");
  expect([await slots(ship), await slots(ship, "other")]).toEqual([[], ["01-01T05:00 ran"]]);
  await ship.setTime("2027-02-01T04:00:00Z");
  expect(await slots(ship)).toEqual(["02-01T04:00 ran"]);
});

test("after downtime the latest slot runs once, the others are missed, and that is told", async () => {
  const first = await start("2027-01-11T08:00:00Z", scheduled({ cron: "0 9 * * *" }));
  const second = await first.restart("2027-01-14T15:00:00Z");
  await second.settle();
  const ship = await second.restart();

  expect(await slots(ship)).toEqual([
    "01-11T09:00 missed",
    "01-12T09:00 missed",
    "01-13T09:00 missed",
    "01-14T09:00 ran",
  ]);
  expect(await nextRun(ship)).toBe("2027-01-15T09:00:00.000Z");
  expect(ship.receiver.results()).toEqual(["Done."]);
  expect(ship.receiver.notices()).toEqual([expect.stringContaining("missed 3 slots")]);

  for (const day of [15, 16]) await ship.setTime(`2027-01-${day}T09:00:00Z`).then(ship.settle);
  expect(ship.receiver.notices().slice(1)).toEqual([expect.stringContaining("keeping time again")]);
});

test.each([{ every: "2s" }, { cron: "* * * * *", tz: "Europe/Berlin" }])(
  "a year of downtime on %o leaves a bounded record that covers it all",
  async (clock) => {
    const first = await start("2027-01-11T08:00:30Z", scheduled(clock));
    await first.settle();
    const due = await nextRun(first);
    const ship = await first.restart("2028-01-11T08:00:30Z");
    const missed = await ship.sql(
      "select due_at, reason from receipts where outcome = 'missed' order by due_at",
    );
    expect(missed).toHaveLength(1000);
    expect(missed[0]).toEqual({
      due_at: new Date(due),
      reason: expect.stringContaining(`until ${missed[1].due_at.toISOString()}`),
    });
    expect((await ship.receipts("daily")).at(-1)).toMatchObject({
      outcome: "ran",
      due_at: expect.stringContaining("2028-01-11T08:00"),
    });
  },
);

test("slots during a long run are skipped with the reason, not queued, and told once", async () => {
  const slow = gate();
  const config = scheduled({ cron: "*/20 * * * *" }, { executor: { max_duration: "3h" } });
  const ship = await startWatchbill({
    now: "2027-01-11T09:59:00Z",
    config,
    modelSettings: { timeout: "3h" },
    script: () => slow.opened,
  });
  await ship.setTime("2027-01-11T10:00:00Z");
  await until(() => ship.model.calls.length === 1);
  for (const time of ["10:20", "10:40", "11:00", "11:20", "11:40", "12:00", "12:10"])
    await ship.setTime(`2027-01-11T${time}:00Z`);
  slow.open(says("Done."));
  await ship.settle();

  const [ran, ...rest] = await ship.receipts("daily");
  expect(rest.map(({ outcome }) => outcome)).toEqual(Array(6).fill("skipped"));
  expect(rest[0].reason).toContain(`overlap the previous run, ${ran.execution_id}`);
  expect(await ship.executions("daily")).toMatchObject([{ status: "completed" }]);
  expect(await nextRun(ship)).toBe("2027-01-11T12:20:00.000Z");
  expect(ship.receiver.notices()).toEqual([expect.stringContaining("skipped 3 slots in a row")]);

  for (const time of ["12:20", "12:40"]) await ship.setTime(`2027-01-11T${time}:00Z`).then(ship.settle);
  expect(ship.receiver.notices().slice(1)).toEqual([expect.stringContaining("runs again, after 6 skipped")]);
});

test("reloads and a second server fire a slot once, and deletion stops it", async () => {
  const config = scheduled({ times: ["09:00"] });
  const ship = await start("2027-01-11T08:00:00Z", config);
  for (let reload = 0; reload < 3; reload++) expect(await ship.apply(config)).toEqual([]);
  const twin = await serveProject(ship, ship.clock);
  await Promise.all([ship.setTime("2027-01-11T09:00:00Z"), twin.server.tick()]);
  await ship.settle();
  expect(await slots(twin)).toEqual(["01-11T09:00 ran"]);

  await ship.apply({ robots: {} });
  await Promise.all([ship.setTime("2027-01-12T09:00:00Z"), twin.server.tick()]);
  expect((await ship.get("/v1/executions")).total).toBe(1);
  expect(ship.receiver.results()).toEqual(["Done."]);
});

test("times obeys days", async () => {
  const ship = await start(
    "2027-01-15T10:00:00Z",
    scheduled({ times: ["17:30", "9:00"], days: ["monday", "Fri"], tz: "Asia/Shanghai" }),
  );
  expect(await nextRun(ship)).toBe("2027-01-18T01:00:00.000Z");
  await ship.setTime("2027-01-18T01:00:00Z");
  expect(await nextRun(ship)).toBe("2027-01-18T09:30:00.000Z");
});

test("an interval fires at once and then keeps to its grid", async () => {
  const ship = await start("2027-01-11T08:00:00Z", scheduled({ every: "1h" }));
  await ship.settle();
  await ship.setTime("2027-01-11T09:07:00Z");
  expect(await slots(ship)).toEqual(["01-11T08:00 ran", "01-11T09:00 ran"]);
  expect(await nextRun(ship)).toBe("2027-01-11T10:00:00.000Z");
});

test("a daemon restarts when its run ends, and waits longer while it keeps failing", async () => {
  const ship = await start("2027-01-11T08:00:00Z", scheduled({ mode: "daemon" }), [
    says("One."),
    failsWith(402),
    failsWith(402),
    says("Two."),
  ]);
  const pauses = [];
  for (let run = 0; run < 4; run++) {
    await ship.settle();
    const next = new Date(await nextRun(ship));
    pauses.push(Math.floor((next - ship.clock.now()) / 1000));
    if (run < 3) await ship.setTime(next);
  }
  expect(pauses).toEqual([1, 2, 4, 1]);
  expect(ship.receiver.results()).toEqual(["One.", "Two."]);
});

test("a paused robot's slots say so, and a reload keeps the pause", async () => {
  const config = scheduled({ cron: "0 9 * * *" });
  const ship = await start("2027-01-11T08:00:00Z", config);
  await ship.ok("PUT", "/v1/robots/daily", { robot_status: "paused" });
  expect(await ship.apply(config)).toEqual([]);
  await ship.setTime("2027-01-11T09:00:00Z");
  expect(await ship.receipts("daily")).toMatchObject([
    { outcome: "skipped", reason: "The robot is paused." },
  ]);
  expect(await nextRun(ship)).toBeUndefined();

  await ship.ok("PUT", "/v1/robots/daily", { robot_status: "idle" });
  await ship.setTime("2027-01-12T09:00:00Z");
  expect(await slots(ship)).toEqual(["01-11T09:00 skipped", "01-12T09:00 ran"]);
});

test("a robot that is not autonomous has no slots", async () => {
  const ship = await start("2027-01-11T08:00:00Z", scheduled({ every: "1h" }, { autonomous_mode: false }));
  await ship.setTime("2027-01-11T12:00:00Z");
  expect(await ship.get("/v1/robots/daily/why")).toMatchObject({
    chains: [],
    no_next_run: expect.stringContaining("autonomous_mode"),
  });
});

test("a row that cannot be woken stops neither the clock nor other waiting runs", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ clock: { every: "1h" } }) } },
    script: [says("One."), failsWith(429, "Later", { "retry-after": "60" }), says("Two.")],
  });
  await ship.settle();
  // An ended run may have no job, so waking this one breaks a constraint.
  await ship.sql("update executions set wake_at = created_at");
  await ship.advance(3_600_000);
  const [, second] = await ship.receipts("bot");
  await until(async () => (await ship.sql("select from executions where wake_at is not null")).length === 2);
  await ship.advance(61_000);
  expect((await ship.ended(second.execution_id)).status).toBe("completed");
  expect(ship.logs.join()).toContain("Something that had come due failed");
});
