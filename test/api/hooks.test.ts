import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { dumpDatabase } from "../support/database.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { clientFor, clientOf, refusal } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate } from "../support/until.ts";

const HOUR = 3_600_000;
const start = (robot, script = () => says("Seen.")) =>
  startWatchbill({ config: { robots: { bot: simpleRobot(robot) } }, script });

test("an event that comes twice at once, after a restart and 7 hours later runs once", async () => {
  let ship = await start();
  const send = () => clientOf(ship).sendHook("bot", "ci", { event_id: "e1" });
  const replies = await Promise.all([send(), send()]);
  await ship.settle();
  ship = await ship.restart();
  replies.push(await send());
  await ship.advance(7 * HOUR);
  replies.push(await clientOf(ship).trigger("bot", { trigger_type: "event", source: "ci", event_id: "e1" }));
  await ship.settle();

  const [run, ...others] = await ship.executions("bot");
  expect(replies).toMatchObject(Array(4).fill({ accepted: true, execution_id: run.id }));
  expect(others).toEqual([]);
  expect(ship.receiver.results()).toEqual(["Seen."]);
});

test("a source's secret, filter and dedupe window decide what runs, and each event gets a receipt", async () => {
  const secret = "alert-CANARY";
  const dedupe = { fields: ["group.key"], window: "4h" };
  const ship = await start({
    quota: { max: 10 },
    events: [
      {
        type: "webhook",
        source: "alerts",
        secret,
        filter: { status: ["firing"], labels: { team: "ops" } },
        dedupe,
      },
      { type: "webhook", source: "github", secret: "github-CANARY" },
      { type: "webhook", source: "open", secret: "" },
      { type: "event", source: "deploy.*" },
    ],
  });
  const sender = clientOf(ship, { token: secret });
  const alert = (key, status = "firing") =>
    sender.sendHook("bot", "alerts", { status, labels: { team: "ops", n: 1 }, group: { key } });

  const first = await alert("a");
  expect(await alert("a")).toMatchObject({ duplicate: true, execution_id: first.execution_id });
  expect(await alert("a", "resolved")).toMatchObject({ accepted: false });
  expect((await alert("b")).duplicate).toBeUndefined();
  await ship.settle();
  await ship.advance(4 * HOUR);
  expect((await alert("a")).duplicate).toBeUndefined();
  expect(
    (await clientOf(ship).listReceipts("bot")).data
      .map(({ outcome, reason }) => `${outcome} ${reason}`)
      .reverse(),
  ).toEqual([
    "ran null",
    expect.stringMatching(/^skipped A duplicate/),
    expect.stringMatching(/^skipped .*"status"/),
    "ran null",
    "ran null",
  ]);

  for (const [robot, source] of [
    ["bot", "github"],
    ["bot", "open"],
    ["nobody", "alerts"],
  ])
    expect(await refusal(sender.sendHook(robot, source, {}))).toMatch(/^401/);
  const anonymous = clientOf(ship, { token: undefined });
  expect(await refusal(anonymous.sendHook("bot", "open", {}))).toMatch(/^401/);
  const signature = `sha256=${createHmac("sha256", "github-CANARY").update('["é"]').digest("hex")}`;
  const headers = { "x-hub-signature-256": signature, "x-github-event": "push" };
  expect(await refusal(anonymous.sendHook("bot", "github", ["other"], { headers }))).toMatch(/^401/);
  const pushed = await anonymous.sendHook("bot", "github", ["é"], { headers });
  expect(await ship.ended(pushed.execution_id)).toMatchObject({
    name: "Event: push",
    input: { source: "github", data: ["é"] },
  });

  const fire = async (source) =>
    (await clientOf(ship).trigger("bot", { trigger_type: "event", source })).accepted;
  expect([await fire("deploy.done"), await fire("deploy.done.twice"), await fire("webhook")]).toEqual([
    true,
    false,
    true,
  ]);
  const member = await clientFor(ship, "ann", "default");
  expect(await refusal(member.sendHook("bot", "open", {}))).toMatch(/^403/);
  expect(JSON.stringify(await member.get("bot"))).not.toContain("CANARY");
  expect((await dumpDatabase(ship.databaseUrl)) + ship.logs).not.toContain("CANARY");
});

test("a full queue answers 503, and the sender's retry then runs once", async () => {
  const held = gate();
  const ship = await start({ quota: { max: 1, queue: 0 } }, () => held.opened.then(() => says("Seen.")));
  const send = (key) => ship.request("POST", "/v1/hooks/bot/ci", {}, { "idempotency-key": key });
  expect([(await send("a")).status, (await send("b")).status]).toEqual([202, 503]);
  held.open();
  await ship.settle();
  expect([(await send("b")).body.duplicate, (await send("b")).body.duplicate]).toEqual([undefined, true]);
  expect((await ship.receipts("bot")).map(({ outcome }) => outcome)).toEqual(["ran", "ran"]);
});

test("a filter tells apart large integers that a double would round alike", async () => {
  const filter = { order_id: "7300000000000000123" };
  const ship = await start({ events: [{ type: "webhook", source: "shop", filter }] });
  const takes = async (id) => (await ship.ok("POST", "/v1/hooks/bot/shop", `{"order_id":${id}}`)).accepted;
  expect([await takes("7300000000000000123"), await takes("7300000000000000124")]).toEqual([true, false]);
});
