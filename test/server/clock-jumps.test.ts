import { expect, onTestFinished, test, vi } from "vitest";
import { pullBackJobTimes } from "../../src/db/jobs/repair.ts";
import { systemClock, withDeadline } from "../../src/lib/clock.ts";
import { createLog } from "../../src/lib/log.ts";
import { repeat } from "../../src/lib/repeat.ts";
import { HOUR, pass } from "../support/health.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { never } from "../support/until.ts";

const onClock = (clock, now) =>
  startWatchbill({
    now,
    config: { robots: { bot: simpleRobot({ autonomous_mode: true, clock }) } },
    script: () => says("Fine."),
  });

test("an interval is no further off than its length after a start with the clock 8 h fast", async () => {
  const fast = await onClock({ every: "2s" }, "2027-01-11T16:00:00Z");
  await fast.settle();
  const ship = await fast.restart("2027-01-11T08:00:00Z");
  await pass(ship, 2000);
  expect(await ship.executions("bot")).toHaveLength(2);
});

test("an interval goes on when the clock steps back over slots that have run", async () => {
  const ship = await onClock({ every: "2s" }, "2027-01-11T08:00:00Z");
  await ship.settle();
  for (let slot = 0; slot < 3; slot++) await pass(ship, 2000);
  await pass(ship, -6000);
  for (let slot = 0; slot < 3; slot++) await pass(ship, 2000);
  expect(await ship.executions("bot")).toHaveLength(7);
});

test("a time of day that a fast clock had passed still fires, and only once", async () => {
  const ship = await onClock({ times: ["09:00"] }, "2027-01-11T16:00:00Z");
  await ship.setTime("2027-01-11T08:00:00Z");
  for (const ms of [HOUR, -HOUR, HOUR]) await pass(ship, ms);
  expect(await ship.receipts("bot")).toMatchObject([{ due_at: "2027-01-11T09:00:00.000Z", outcome: "ran" }]);
});

test("a job that was queued before the database's clock stepped back is taken", async () => {
  const ship = await onClock({ times: ["09:00"] });
  await ship.sql(`create function ahead() returns trigger language plpgsql as
    $$ begin new.start_after = now() + interval '8 hours'; return new; end $$;
    create trigger ahead before insert on job for each row when (new.name = 'executions') execute function ahead()`);
  const id = await ship.trigger("bot");
  await pullBackJobTimes(ship.server.engine);
  expect((await ship.ended(id)).status).toBe("completed");
});

test.each([-8 * HOUR, 8 * HOUR])(
  "loops and deadlines keep their pace when the time is set by %d ms",
  async (stepMs) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    let beats = 0;
    const options = { name: "heartbeat", clock: systemClock, log: createLog("silent"), everyMs: 1000 };
    const loop = repeat(options, async () => {
      if (++beats === 2) vi.setSystemTime(Date.now() + stepMs);
    });
    let deadline;
    void withDeadline(systemClock, { ms: 3000, reason: () => new Error("Late.") }, (given) => {
      deadline = given;
      return never();
    });
    await vi.advanceTimersByTimeAsync(500);
    deadline.extend();
    await vi.advanceTimersByTimeAsync(2900);
    expect(deadline.signal.aborted).toBe(false);
    await vi.advanceTimersByTimeAsync(200);
    expect(deadline.signal.aborted).toBe(true);
    expect(beats).toBe(4);
    await loop.stop();
  },
);
