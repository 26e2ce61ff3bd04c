import { expect, test } from "vitest";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

const CLOCK = { trigger_type: "clock" };
const event = (data) => ({ trigger_type: "event", source: "shop", data });

/** After a run of each kind, which of their reports and notes each kind of run is told. */
async function toldUnder(history) {
  let label;
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ history, learn: { on: true } }) } },
    script: ({ schema }) =>
      says(
        schema ? { notes: label ? [{ type: "insight", content: `note:${label}` }] : [] } : `report:${label}`,
      ),
  });
  const triggers = {
    clock: CLOCK,
    ann: event({ account: { id: "ann" } }),
    nameless: event({}),
    person: "Hello",
  };
  const told = {};
  for (const [name, trigger] of Object.entries(triggers)) {
    label = name;
    await ship.run("bot", trigger);
    await ship.advance(1000);
  }
  label = "";
  for (const [name, trigger] of Object.entries({ bob: event({ account: { id: "bob" } }), ...triggers })) {
    await ship.run("bot", trigger);
    told[name] = [...new Set(ship.model.calls.at(-2).prompt.match(/(?:report|note):\w+/g))].sort().join(" ");
  }
  return told;
}

const SHARED = "note:clock report:clock";

test("by default a run is told only of clock runs, never of what another customer or person asked", async () => {
  expect(await toldUnder(undefined)).toEqual({
    bob: SHARED,
    clock: SHARED,
    ann: SHARED,
    nameless: SHARED,
    person: SHARED,
  });
});

test("history by a field adds the runs whose events agree in it", async () => {
  expect(await toldUnder({ by: ["account.id"] })).toEqual({
    bob: SHARED,
    clock: SHARED,
    ann: "note:ann note:clock report:ann report:clock",
    nameless: SHARED,
    person: SHARED,
  });
});

test("history can be all runs, or none", async () => {
  expect((await toldUnder("all")).bob).toBe(
    "note:ann note:clock note:nameless note:person report:ann report:nameless report:person",
  );
  expect(Object.values(await toldUnder("none")).join("")).toBe("");
});
