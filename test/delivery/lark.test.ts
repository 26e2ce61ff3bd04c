import * as sdk from "@larksuiteoapi/node-sdk";
import { expect, test } from "vitest";
import { numbered, postInbound, quiet, subscriptionsOf, tell } from "../support/chat.ts";
import { dumpDatabase } from "../support/database.ts";
import { sealLarkEvent, startLark } from "../support/lark.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { serveProject, startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const [A, B] = ["cli_a", "cli_b"];

/** `ops` is app A, which listens; `ops2` is app B, which sends if `outbound` says so. */
async function startOps({ ops = {}, robot = {}, script = numbered } = {}) {
  const lark = await startLark({ chats: { oc_one: [A, B], oc_two: [A, B] } });
  const channels = { ops: lark.channel(A, { robots: ["daily"], ...ops }), ops2: lark.channel(B) };
  const config = {
    channels,
    robots: { daily: simpleRobot({ deliver: [], ...robot }), secret: simpleRobot() },
  };
  const ship = await startWatchbill({ config, script });
  const say = async (user, text, where) => {
    await tell(ship, "ops", lark.message(A, user, text, where));
    return lark.texts(where?.chat ?? user).at(-1);
  };
  return { lark, ship, say, config };
}
const [ONE, TWO] = [{ chat: "oc_one" }, { chat: "oc_two" }];

test("the official SDK works against the emulator, which keeps ids and chats to their apps", async () => {
  const lark = await startLark({ chats: { oc_one: [A], oc_two: [B] } });
  const logger = Object.fromEntries(
    ["error", "warn", "info", "debug", "trace"].map((level) => [level, () => {}]),
  );
  const client = new sdk.Client({ appId: A, appSecret: `secret-of-${A}`, domain: lark.url, logger });
  const send = (receive_id_type, receive_id) =>
    client.im.message
      .create({
        params: { receive_id_type },
        data: { receive_id, msg_type: "text", content: '{"text":"Hi"}' },
      })
      .then(
        ({ code }) => code,
        (error) => error.response.data.code,
      );
  expect(await send("chat_id", "oc_one")).toBe(0);
  expect(await send("chat_id", "oc_two")).toBe(230002);
  expect(await send("open_id", lark.openId(B, "ann"))).toBe(99992361);
  expect(await send("union_id", "on_ann")).toBe(0);
  expect([lark.texts("oc_one"), lark.texts("ann")]).toEqual([["Hi"], ["Hi"]]);
});

test("a lost binding gives one pause and one notice, and /rebind sends what was held, with no id stored in the clear", async () => {
  const { lark, ship, say } = await startOps();
  expect(await say("ann", "@bot /subscribe daily", ONE)).toMatch(/^Subscribed to daily/);
  expect(await say("ann", "/subscribe daily", ONE)).toMatch(/^Already subscribed/);
  const [{ id, conversation_canonical_key: key }, ...others] = await subscriptionsOf(ship, "robot=daily");
  expect([key, others]).toEqual([expect.stringMatching(/^lark:group:[0-9a-f-]{36}$/), []]);

  lark.chats.oc_one = [];
  const before = lark.attempts.length;
  for (let run = 0; run < 3; run++) await ship.run("daily");
  const message = `Delivery of daily is paused: the bot is no longer in the chat. Run /rebind ${id} in the chat that should get it.`;
  const notice = {
    type: "rebind_required",
    subscription_id: id,
    robot: "daily",
    reason: "bot_removed",
    action: `/rebind ${id}`,
    message,
  };
  expect(await ship.get(`/v1/subscriptions/${id}`)).toMatchObject({
    status: "paused",
    held_count: 3,
    notice,
  });
  expect(
    await ship.sql(
      "select envelope->'payload'->'notice' as notice from events where event_type = 'subscription.paused'",
    ),
  ).toEqual([{ notice }]);
  expect(lark.texts("ann")).toEqual([message]);
  expect(lark.attempts.length - before).toBe(2);

  expect(await say("eve", `/rebind ${id}`, TWO)).toMatch(/^Refused/);
  await say("ann", "/rebind", ONE);
  expect((await ship.get(`/v1/subscriptions/${id}`)).status).toBe("paused");
  expect(await say("ann", "/status")).toContain("3 held");
  await say("ann", "/rebind", TWO);
  expect(lark.texts("oc_two").slice(1)).toEqual([
    expect.stringContaining("delivered here"),
    "Result 1",
    "Result 2",
    "Result 3",
  ]);
  expect(ship.model.calls).toHaveLength(3);
  const shown = JSON.stringify([await subscriptionsOf(ship), await ship.deliveries()]);
  expect(shown + (await dumpDatabase(ship.databaseUrl))).not.toMatch(/oc_one|oc_two|ou_cli|on_ann/);
});

test("with an outbound app a DM arrives by union_id, even after that changes, and tokens are renewed", async () => {
  const { lark, ship, say } = await startOps({ ops: { outbound: "ops2" } });
  await say("ann", "/subscribe daily");
  const before = await subscriptionsOf(ship, "robot=daily");
  await ship.run("daily");
  lark.changeUnionId("ann", 2);
  lark.tokens.clear();
  await ship.run("daily");
  expect(lark.messages.slice(1)).toMatchObject(
    ["Result 1", "Result 2"].map((text) => ({ app: B, to: "ann", text })),
  );
  expect(await subscriptionsOf(ship, "robot=daily")).toEqual(before);

  const [attempts, tokens] = [lark.attempts.length, lark.tokens.size];
  await ship.advance(116 * 60_000);
  await ship.run("daily");
  expect([lark.attempts.length, lark.tokens.size]).toEqual([attempts + 1, tokens + 1]);
});

test("when the best way is refused the next is tried, for results and for the notice of a pause", async () => {
  const { lark, ship, say } = await startOps({ ops: { outbound: "ops2" } });
  await say("ann", "/subscribe daily");
  await say("bob", "/subscribe daily", ONE);
  await tell(ship, "ops2", lark.message(B, "ann", "Hello all", TWO));
  lark.chats.oc_one = [A];
  const byUnionId = (to) => to === "ann" && lark.requests.at(-1).url.endsWith("union_id");
  lark.refuse = ({ to }) => (to === "bob" || byUnionId(to)) && { code: 230013 };
  await ship.run("daily");
  await quiet(ship);

  expect(lark.messages.find(({ text }) => text === "Result 1")).toMatchObject({ app: B, to: "ann" });
  expect(lark.attempts.filter(({ to }) => to === "bob").map(({ app }) => app)).toEqual([B, A]);
  expect(lark.messages.filter(({ text }) => text.includes("is paused"))).toMatchObject([
    { app: A, to: "oc_one" },
  ]);
});

test("a rename changes only the title; removal of the sending bot or of the owner pauses at once; a reload keeps a rebind", async () => {
  const robot = {
    clock: { cron: "0 9 * * *" },
    deliver: [{ channel: "ops", to: "oc_one", owner: "ou_cli_a_ann" }],
  };
  const { lark, ship, say, config } = await startOps({ ops: { outbound: "ops2" }, robot });
  const current = async () => (await subscriptionsOf(ship, "robot=daily"))[0];
  const nextDay = () => ship.advance(86_400_000).then(() => quiet(ship));
  const before = await current();
  await nextDay();
  await tell(
    ship,
    "ops",
    lark.event(A, "im.chat.updated_v1", { chat_id: "oc_one", after_change: { name: "Ops 2" } }),
  );
  await nextDay();
  expect(lark.texts("oc_one")).toEqual(["Result 1", "Result 2"]);
  expect(await current()).toEqual({ ...before, title: "Ops 2" });

  await tell(ship, "ops", lark.event(A, "im.chat.member.bot.deleted_v1", { chat_id: "oc_one" }));
  expect((await current()).status).toBe("active");
  await tell(ship, "ops2", lark.event(B, "im.chat.member.bot.deleted_v1", { chat_id: "oc_one" }));
  expect(await current()).toMatchObject({ status: "paused", pause_reason: "bot_removed" });
  expect(lark.messages.at(-1)).toMatchObject({
    app: B,
    to: "ann",
    text: expect.stringContaining(`/rebind ${before.id}`),
  });

  await say("ann", "/rebind", TWO);
  config.robots.daily.display_name = "Renamed";
  await ship.apply(config);
  await nextDay();
  expect(lark.texts("oc_two").at(-1)).toBe("Result 3");
  const leaves = (user) =>
    lark.event(A, "im.chat.member.user.deleted_v1", {
      chat_id: "oc_two",
      users: [{ user_id: lark.idsOf(A, user) }],
    });
  await tell(ship, "ops", leaves("bob"));
  expect((await current()).status).toBe("active");
  await tell(ship, "ops", leaves("ann"));
  expect(await current()).toMatchObject({ id: before.id, pause_reason: "owner_left" });
});

test("/run and follow-ups answer only where they were asked, for those who may ask, in their language", async () => {
  const script = (call) => (call.prompt.includes("Break") ? failsWith(402, "No credit") : numbered(call));
  const { lark, ship, say } = await startOps({ ops: { admins: ["ou_cli_a_boss"] }, script });
  expect(await say("spy", "/subscribe daily", { tenant_key: "other" })).toContain("not allowed");
  expect(await say("ann", "/subscribe secret")).toMatch(/^Name one of these robots: daily\. Whoever/);
  expect(await say("ann", "@bot ／订阅 daily", ONE)).toMatch(/^已订阅 daily/);
  expect(await say("eve", "/run daily", TWO)).toMatch(/^Refused/);
  expect(await say("eve", "/unsubscribe")).toMatch(/no subscriptions/);
  expect(await say("eve", "hello")).toContain("/subscribe ROBOT");
  expect(ship.model.calls).toHaveLength(0);

  expect(await say("ann", "/运行 daily", TWO)).toBe("Result 1");
  expect(await say("boss", "/run daily Break it")).toMatch(/daily failed: .*No credit/);
  await ship.run("daily", "Look at the lighthouse.");
  expect(lark.texts("oc_one").slice(1)).toEqual(["Result 3"]);
  expect(ship.model.calls[2].prompt).not.toContain("Result 1");

  const inThread = { ...ONE, parent_id: lark.messages.at(-1).message_id };
  await say("bob", "Nice, thanks all", inThread);
  expect(await say("spy", "@bot Why?", { ...inThread, tenant_key: "other" })).toContain("not allowed");
  const question = lark.message(A, "bob", "@bot Which lighthouse?", inThread);
  await tell(ship, "ops", question);
  expect(ship.model.calls).toHaveLength(4);
  expect(ship.model.calls[3].prompt).toMatch(/Look at the lighthouse.*Result 3.*Which lighthouse\?/s);
  expect(lark.messages.filter(({ text }) => text === "Result 4")).toMatchObject([
    { thread: question.event.message.message_id },
  ]);

  expect(await say("boss", "/unsubscribe daily")).toMatch(/^Unsubscribed/);
  expect(await subscriptionsOf(ship, "robot=daily")).toEqual([]);
});

test("unsigned, stale, altered, oversized and repeated requests do nothing", async () => {
  const { lark, ship } = await startOps({ ops: { encrypt_key: "a key" } });
  const post = ({ body, headers }) => postInbound(ship, "ops", body, headers);
  const event = lark.message(A, "ann", "/subscribe daily");
  const good = sealLarkEvent(event, "a key");
  for (const bad of [
    { body: event },
    { body: good.body },
    { body: `${good.body} `, headers: good.headers },
    { body: "{" },
    sealLarkEvent(event, "another key"),
    sealLarkEvent(event, "a key", Math.floor(Date.now() / 1000) - 600),
    sealLarkEvent({ ...event, header: { ...event.header, token: "guess" } }, "a key"),
    { body: sealLarkEvent({ type: "url_verification", token: "guess", challenge: "c" }, "a key").body },
  ])
    expect((await post(bad)).status).toBe(401);
  expect((await post({ body: "x".repeat(1024 * 1024 + 1) })).status).toBe(413);
  expect((await postInbound(ship, "hook", {})).status).toBe(404);
  expect(await ship.sql("select * from inbound_events")).toEqual([]);

  const { body } = sealLarkEvent({ type: "url_verification", token: "verify-me", challenge: "c" }, "a key");
  expect(await post({ body })).toEqual({ status: 200, body: { challenge: "c" } });
  await Promise.all([post(good), post(good)]);
  await tell(ship, "ops", good.body, good.headers);
  expect(lark.texts("ann")).toHaveLength(1);
});

test("a code in an HTTP 200 is no success, refused markup goes as text, and files follow the result", async () => {
  const script = [
    callsTool("attach_file", { title: "sales.csv", content: "a,b" }),
    says('**Up** <at user_id="all"></at> @_all'),
  ];
  const { lark, ship } = await startOps({ robot: { deliver: [{ channel: "ops", to: "oc_one" }] }, script });
  lark.refuse = () => ({ code: 19001, status: 200 });
  await ship.run("daily");
  const [{ retry_at, ...delivery }] = await ship.deliveries();
  expect(delivery).toMatchObject({ status: "pending", last_error: expect.stringContaining("19001") });

  lark.refuse = ({ msg_type }) => msg_type === "post" && { code: 230099 };
  await ship.setTime(retry_at);
  await quiet(ship);
  expect(lark.messages).toMatchObject([
    { msg_type: "text", text: 'Up <\u200bat user_id="all"><\u200b/at> @\u200b_all' },
    { msg_type: "file", content: '{"file_key":"file_1"}' },
  ]);
  expect(lark.files).toEqual([expect.stringMatching(/filename="sales.csv".*a,b/s)]);
  expect(await subscriptionsOf(ship, "robot=daily")).toMatchObject([{ status: "active" }]);
});

test("one server at a time holds the long connection, and another takes it over", async () => {
  const app = "cli_0123456789abcdef";
  const lark = await startLark();
  const config = {
    channels: { ops: lark.channel(app, { mode: "pull", robots: ["daily"] }) },
    robots: { daily: simpleRobot() },
  };
  const first = await startWatchbill({ config });
  await until(() => lark.sockets.clients.size === 1);
  const second = await serveProject(first, first.clock);
  lark.push(lark.message(app, "ann", "/subscribe daily"));
  await until(() => lark.texts("ann").length === 1);
  const connections = () => lark.requests.filter(({ url }) => url === "/callback/ws/endpoint").length;
  expect(connections()).toBe(1);

  await first.stop();
  await until(() => connections() === 2 && lark.sockets.clients.size === 1);
  lark.push(lark.message(app, "ann", "/status"));
  await until(() => lark.texts("ann").length === 2);
  expect((await second.get("/v1/doctor")).ok).toBe(true);
});
