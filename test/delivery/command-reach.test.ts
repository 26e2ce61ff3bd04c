import { expect, test } from "vitest";
import { numbered, startTelegram, subscriptionsOf, tell } from "../support/chat.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

const [ANN, COLLEAGUE, ADMIN] = [1, 2, 3];

/** `salaries` delivers to Ann alone, and `my-day` is a personal robot that she has. */
async function startChat(settings = {}) {
  const telegram = await startTelegram();
  const deliver = [{ channel: "tg", to: String(ANN), owner: String(ANN) }];
  const configWith = (more) => ({
    channels: { tg: { ...telegram.channel, allow: ["1", "2"], admins: ["3"], ...more } },
    robots: {
      salaries: simpleRobot({ deliver }),
      "my-day": simpleRobot({ deliver, per_subscriber: true }),
      news: simpleRobot(),
    },
  });
  const ship = await startWatchbill({ config: configWith(settings), script: numbered });
  async function say(id, text, more = {}) {
    await tell(ship, "tg", ...telegram.update({ from: { id }, chat: { id }, text, ...more }));
    return telegram.texts(String(id)).at(-1);
  }
  return { ship, say, configWith };
}

test("a robot that only delivers on a channel cannot be subscribed to, run or asked there", async () => {
  const { ship, say } = await startChat();
  await ship.run("salaries");
  const fix = 'adding "robots: [NAME]" to channels.tg';
  expect(await say(COLLEAGUE, "/subscribe salaries")).toContain(fix);
  for (const who of [ANN, COLLEAGUE, ADMIN]) expect(await say(who, "/run salaries")).toContain(fix);
  expect(await say(ANN, "And last year?", { reply_to_message: { message_id: 1 } })).toContain(fix);
  expect(await subscriptionsOf(ship, "robot=salaries")).toHaveLength(1);
  expect(ship.model.calls).toHaveLength(1);
});

test("no reply names a robot that is out of reach, and a channel's admin cannot take its subscription", async () => {
  const { ship, say } = await startChat();
  const [before] = await subscriptionsOf(ship, "robot=salaries");
  for (const text of [
    "/subscribe",
    "/subscribe salarie",
    "/run",
    "/unsubscribe",
    "/rebind",
    `/rebind ${before.id}`,
    "/status",
  ])
    expect(await say(ADMIN, text), text).not.toContain("salaries");
  expect(await subscriptionsOf(ship, "robot=salaries")).toEqual([before]);
});

test("commands reach the channel's robots, and the personal ones that deliver there", async () => {
  const { say } = await startChat({ robots: ["news"] });
  expect(await say(COLLEAGUE, "/subscribe")).toBe("Name one of these robots: my-day, news.");
  for (const robot of ["news", "my-day"])
    expect(await say(COLLEAGUE, `/subscribe ${robot}`)).toContain("Subscribed");
});

test("a subscription stays when its robot goes out of reach, and its owner can still end it", async () => {
  const { ship, say, configWith } = await startChat({ robots: ["news"] });
  await say(COLLEAGUE, "/subscribe news");
  await ship.apply(configWith({}));
  expect((await ship.run("news")).delivery.results).toHaveLength(2);
  expect(await say(COLLEAGUE, "/unsubscribe news")).toContain("Unsubscribed");
});
