import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { quiet } from "../support/chat.ts";
import { dumpDatabase } from "../support/database.ts";
import { startHttp, startReceiver } from "../support/http.ts";
import { failsWith, says } from "../support/model.ts";
import { nodeScript, simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { never, until } from "../support/until.ts";

const config = { robots: { bot: simpleRobot() } };
const numbered = ({ number }) => says(`Result ${number}`);

/** Moves the clock to the first delivery's next attempt, and waits for that. */
async function retry(ship) {
  const [{ retry_at, attempts }] = await ship.deliveries();
  await ship.setTime(retry_at);
  await until(async () => (await ship.deliveries())[0].attempts > attempts);
}

test("D1: 502, 502, 200 is three posts with one id and no further model call", async () => {
  const ship = await startWatchbill({ config, script: numbered, statuses: [502, 502] });
  const run = await ship.run("bot");
  expect(run).toMatchObject({
    status: "completed",
    delivery: { success: false, results: [{ status: "pending", error: "HTTP 502" }] },
  });
  await retry(ship);
  await retry(ship);

  expect(ship.receiver.requests).toHaveLength(3);
  expect(new Set(ship.receiver.requests.map(({ headers, body }) => headers["webhook-id"] + body)).size).toBe(
    1,
  );
  expect(await ship.deliveries()).toMatchObject([
    { status: "sent", attempts: 3, execution_id: run.id, last_error: null },
  ]);
  expect((await ship.execution(run.id)).delivery.success).toBe(true);
  expect(ship.model.calls).toHaveLength(1);
});

test("results wait behind one that is being retried, and keep their order over a restart", async () => {
  const first = await startWatchbill({ config, script: numbered, statuses: [503] });
  await first.run("bot");
  await first.ended(await first.trigger("bot"));
  const ship = await first.restart("2027-01-11T09:00:00Z");
  await until(() => ship.receiver.results().length === 2);
  expect(ship.receiver.results()).toEqual(["Result 1", "Result 2"]);
});

test("a delivery is given up after a day, and the notices target is told of that and of the recovery", async () => {
  const ops = await startReceiver();
  const ship = await startWatchbill({
    config: { ...config, channels: { ops: ops.channel }, notices: { channel: "ops" } },
    script: numbered,
    statuses: [500, 500],
  });
  await ship.run("bot");
  await ship.advance(24 * 3_600_000);
  await until(() => ops.notices().length);
  expect(await ship.deliveries()).toMatchObject([
    { kind: "result", status: "failed", attempts: 2 },
    { kind: "notice" },
  ]);
  expect(ops.notices()).toEqual([expect.stringContaining("given up: HTTP 500")]);

  await ship.run("bot");
  await ship.run("bot");
  expect(ops.notices().slice(1)).toEqual([expect.stringContaining("bot to hook has recovered")]);
});

test("a destination that is gone pauses, holds results, and gets them once when the channel is mended", async () => {
  const [other, mended] = [await startReceiver(), await startReceiver()];
  const robots = { bot: simpleRobot({ deliver: [{ channel: "hook" }, { channel: "other" }] }) };
  const ship = await startWatchbill({
    config: { robots, channels: { other: other.channel } },
    script: numbered,
    statuses: [410],
  });
  await ship.run("bot");
  await ship.run("bot");
  expect(ship.receiver.requests).toHaveLength(1);
  expect((await ship.get("/v1/deliveries?status=held")).data).toHaveLength(2);
  expect(other.results()).toEqual(["Result 1", "Result 2"]);
  expect(other.notices()).toEqual([expect.stringContaining("Delivery of bot is paused")]);

  await ship.apply({ robots, channels: { other: other.channel, hook: mended.channel } });
  await ship.sent();
  expect(mended.results()).toEqual(["Result 1", "Result 2"]);
  expect(ship.model.calls).toHaveLength(2);
});

test("a destination that hangs delays no other", async () => {
  const slow = await startHttp(never);
  const robots = { bot: simpleRobot({ deliver: [{ channel: "slow" }, { channel: "hook" }] }) };
  const ship = await startWatchbill({
    config: { robots, channels: { slow: { platform: "webhook", base_url: slow.url } } },
    script: numbered,
  });
  await ship.trigger("bot");
  await until(() => slow.requests.length === 1 && ship.receiver.results().length === 1);
  await ship.advance(30_000);
  await ship.sent();
  expect((await ship.deliveries()).find(({ channel }) => channel === "slow").last_error).toBe(
    "No answer within 30s.",
  );
});

test("a streak of failures is told once, and so is the recovery", async () => {
  const robots = { bot: simpleRobot({ clock: { cron: "*/5 * * * *" } }) };
  const ship = await startWatchbill({
    config: { robots },
    script: ({ number }) => (number <= 12 ? failsWith(402, "Daily quota spent") : says("Back.")),
  });
  for (let slot = 0; slot < 14; slot++) {
    await ship.advance(5 * 60_000);
    await ship.settle();
  }
  expect(ship.model.calls).toHaveLength(14);
  expect(await ship.receipts("bot")).toHaveLength(14);
  expect(ship.receiver.notices()).toEqual([
    expect.stringMatching(/openai-compatible.*Daily quota spent/),
    expect.stringContaining("recovered"),
  ]);
  expect(ship.receiver.results()).toEqual(["Back.", "Back."]);
});

test("a robot's own webhook and process targets get Yao's body, and no secret is stored in the clear", async () => {
  const target = await startHttp();
  const processes = { keep: nodeScript("fs.writeFileSync('kept.json', fs.readFileSync(0))") };
  const ship = await startWatchbill({
    config: { processes },
    script: numbered,
    env: { HOME_TOWN: "expanded" },
  });
  const webhook = {
    url: `${target.url}/in`,
    secret: "CANARY-${HOME_TOWN}",
    headers: { "X-Key": "CANARY-2" },
  };
  const delivery = { webhook: { targets: [webhook] }, process: { targets: [{ process: "keep" }] } };
  const plan = [{ executor_type: "assistant", executor_id: "scout", description: "Go." }];
  const robot = await ship.ok("POST", "/v1/robots", {
    member_id: "own",
    display_name: "Own",
    robot_config: { plan, delivery },
  });
  const run = await ship.run("own");

  const [{ body, headers }] = target.requests;
  const expected = {
    event: "robot.delivery",
    execution_id: run.id,
    member_id: "own",
    team_id: "default",
    trigger_type: "human",
    content: { summary: "Result 1", body: "Result 1" },
  };
  expect(JSON.parse(body)).toMatchObject(expected);
  expect(headers).toMatchObject({
    "x-key": "CANARY-2",
    "x-yao-signature": createHmac("sha256", webhook.secret).update(body).digest("hex"),
  });
  expect(JSON.parse(readFileSync(join(ship.folder, "kept.json"), "utf8"))).toMatchObject(expected);
  expect(robot.robot_config.delivery).toEqual(delivery);
  expect(await dumpDatabase(ship.databaseUrl)).not.toContain("CANARY");
});

test("editing a robot's webhook targets neither doubles a result nor loses one", async () => {
  const statuses = { "/gone": 410, "/down": 503, "/held": 404 };
  const target = await startHttp(({ url }, response) => {
    response.statusCode = statuses[url] ?? 200;
    return "";
  });
  const posting = (...paths) => {
    const delivery = { webhook: { targets: paths.map((path) => ({ url: target.url + path })) } };
    return { robots: { bot: simpleRobot({ deliver: [], delivery }) } };
  };
  const got = (path) =>
    target.requests
      .filter(({ url }) => url === path)
      .map(({ body }) => JSON.parse(body).content.body)
      .filter((text) => text.startsWith("Result"));
  const ship = await startWatchbill({ config: posting("/gone", "/fine", "/down"), script: numbered });
  await ship.run("bot");
  await ship.apply(posting("/fine", "/down"));
  await ship.apply(posting("/fine", "/down", "/held"));
  await ship.ended(await ship.trigger("bot"));
  await quiet(ship);
  await ship.apply(posting("/fine", "/up", "/found"));
  await quiet(ship);
  expect(["/fine", "/up", "/found"].map(got)).toEqual([
    ["Result 1", "Result 2"],
    ["Result 1", "Result 2"],
    ["Result 2"],
  ]);
});

test("a run that is still learning says so when its result is being sent", async () => {
  const slow = await startHttp(never);
  const ship = await startWatchbill({
    config: {
      robots: { bot: simpleRobot({ deliver: [{ channel: "slow" }], learn: { on: true } }) },
      channels: { slow: { platform: "webhook", base_url: slow.url } },
    },
    script: [says("Result"), never],
  });
  const id = await ship.trigger("bot");
  await until(() => slow.requests.length === 1);
  expect((await ship.execution(id)).current_task_name).toBe("Sending delivery...");
  expect((await ship.get(`/v1/executions/${id}?locale=zh`)).current_task_name).toBe("正在发送...");
  await ship.advance(30_000);
  await ship.sent();
  expect((await ship.execution(id)).current_task_name).toBe("Learning from execution...");
});
