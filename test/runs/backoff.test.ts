import { expect, test } from "vitest";
import { createBackoff } from "../../src/models/backoff.ts";
import { ModelFault } from "../../src/models/faults.ts";
import { manualClock } from "../support/clock.ts";
import { failsWith, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

test("while a provider's Retry-After lasts, other robots' runs wait too, and say why", async () => {
  const ship = await startWatchbill({
    config: { robots: { a: simpleRobot(), b: simpleRobot() } },
    script: ({ number }) =>
      number === 1 ? failsWith(429, "Slow down", { "retry-after": "120" }) : says("Done."),
  });
  const faultOfNewRun = async (robot) => {
    const id = await ship.trigger(robot);
    return until(async () => (await ship.transcript(id)).find(({ kind }) => kind === "fault"));
  };
  await faultOfNewRun("a");
  await ship.advance(60_000);
  expect(await faultOfNewRun("b")).toMatchObject({
    retry_at: "2027-01-11T08:02:00.000Z",
    message: expect.stringMatching(/not called.*Slow down/),
  });
  expect(ship.model.calls).toHaveLength(1);
  await ship.advance(60_000);
  await until(() => ship.receiver.results().length === 2);
});

const MODEL = { name: "m", provider: "openai", model: "big", api_key: "k" };
const fails = (kind, retryAfterMs) => () => Promise.reject(new ModelFault(MODEL, kind, "No", retryAfterMs));
const answers = async () => "answered";

function setUp() {
  const clock = manualClock(0);
  const withBackoff = createBackoff();
  const call = (act, model = MODEL, signal = new AbortController().signal) =>
    withBackoff({ clock, signal, model }, act).catch((fault) => (fault.uncalled ? "not called" : "failed"));
  const times = (count, act) => Promise.all(Array.from({ length: count }, () => call(act)));
  return { clock, call, times };
}

test("after ten failures in a row a model is paused, then tried by one call, and then open to all", async () => {
  const { clock, call, times } = setUp();
  await times(10, fails("unavailable"));
  expect(await call(answers)).toBe("not called");
  clock.set(1300);
  expect(await times(3, fails("unavailable"))).toEqual(["failed", "not called", "not called"]);
  clock.set(2600);
  expect(await call(answers)).toBe("not called");
  clock.set(4000);
  const { opened, open } = gate();
  const trial = call((onOutput) =>
    Promise.resolve()
      .then(onOutput)
      .then(() => opened),
  );
  // They go as soon as its output begins.
  expect(await times(2, answers)).toEqual(["answered", "answered"]);
  open();
  await trial;
});

test("a caller that waits for the trial can be stopped", async () => {
  const { clock, call, times } = setUp();
  await times(10, fails("stalled"));
  clock.set(1300);
  void call(() => gate().opened);
  const stop = new AbortController();
  const waiting = call(answers, MODEL, stop.signal);
  stop.abort();
  expect(await waiting).toBe("failed");
});

test("bad requests, and failures between answers, pause nothing", async () => {
  const { call, times } = setUp();
  for (const act of [
    fails("unavailable"),
    answers,
    fails("unavailable"),
    fails("rejected"),
    fails("rejected"),
  ])
    await times(9, act);
  expect(await call(answers)).toBe("answered");
});

test("a Retry-After holds for its key and model alone, outlasts earlier calls, and ends within an hour", async () => {
  const { clock, call } = setUp();
  const { opened, open } = gate();
  const earlier = call(() => opened);
  await call(fails("rate_limit", 86_400_000));
  open();
  await earlier;
  expect(await call(answers)).toBe("not called");
  for (const other of [{ model: "small" }, { api_key: "other" }])
    expect(await call(answers, { ...MODEL, ...other })).toBe("answered");
  clock.set(3_600_000);
  expect(await call(answers)).toBe("answered");
  await call(fails("rate_limit", 1000));
  await expect(call(answers)).resolves.toBe("not called");
});

test("a pause is no longer for the machine's clock being set back", async () => {
  const { clock, call } = setUp();
  await call(fails("rate_limit", 1000));
  clock.set(-28_800_000);
  expect(await call(answers)).toBe("not called");
  clock.set(-28_799_000);
  expect(await call(answers)).toBe("answered");
});
