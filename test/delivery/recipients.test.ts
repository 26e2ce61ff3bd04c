import { expect, test } from "vitest";
import { numbered, quiet, subscriptionsOf } from "../support/chat.ts";
import { startHttp } from "../support/http.ts";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { startSmtp } from "../support/smtp.ts";

const subscribe = (ship, destination) =>
  ship.ok("POST", "/v1/subscriptions", { robot: "bot", ...destination });

async function withMail(robot, channel = {}) {
  const smtp = await startSmtp({ hideSTARTTLS: true });
  const config = { channels: { mail: { ...smtp.channel, ...channel } }, robots: { bot: simpleRobot(robot) } };
  return { smtp, config, ship: await startWatchbill({ config, script: numbered }) };
}

test("a mailbox or a webhook that is subscribed twice has one subscription, and gets a result once", async () => {
  const { smtp, ship } = await withMail({});
  const { id } = await subscribe(ship, { channel: "mail", to: "ann@example.com" });
  expect((await subscribe(ship, { channel: "mail", to: "Ann@Example.com" })).id).toBe(id);
  await subscribe(ship, { channel: "mail", to: "bob@example.com" });
  await subscribe(ship, { channel: "hook" });
  await ship.run("bot");
  expect(smtp.mails.flatMap(({ rcpt }) => rcpt).sort()).toEqual(["ann@example.com", "bob@example.com"]);
  expect(ship.receiver.results()).toEqual(["Result 1"]);
});

test("a mailbox that 0.1.0 stored with different capitals gets one mail", async () => {
  const deliver = ["ann@example.com", "Ann@Example.com"].map((to) => ({ channel: "mail", to }));
  const { smtp, ship } = await withMail({ deliver });
  // The upgrade leaves each spelling as a reader of its own.
  await ship.sql("update conversations set recipient = key");
  await (await ship.restart()).run("bot");
  expect(smtp.mails).toHaveLength(1);
});

test("a mailbox that is declared twice gets one mail, with the subject that was asked for, also of what was held", async () => {
  const to = "ann@example.com";
  const robot = {
    deliver: [{ channel: "mail", to }],
    delivery: { email: { targets: [{ to: [to], subject: "Sales" }] } },
  };
  const { smtp, ship, config } = await withMail(robot);
  await ship.run("bot");
  expect(smtp.mails).toMatchObject([{ subject: "Sales" }]);

  await ship.apply({ ...config, channels: { mail: { ...smtp.channel, password: "wrong-password" } } });
  await ship.run("bot");
  await ship.run("bot");
  await ship.apply(config);
  await quiet(ship);
  expect(smtp.mails.map(({ text }) => text.trim()).sort()).toEqual(["Result 1", "Result 2", "Result 3"]);
});

test("people who share a webhook are told apart by their settings", async () => {
  const robot = simpleRobot({ per_subscriber: true, settings: { name: "Your name" }, deliver: [] });
  const ship = await startWatchbill({ config: { robots: { bot: robot } }, script: numbered });
  for (const name of ["ann", "bob", "ann"]) await subscribe(ship, { channel: "hook", with: { name } });
  expect((await subscriptionsOf(ship)).map(({ settings }) => settings.name).sort()).toEqual(["ann", "bob"]);
});

test("a mail password with no user is refused", async () => {
  const { ship, config } = await withMail({});
  const mail = { ...config.channels.mail, user: undefined };
  await expect(ship.apply({ ...config, channels: { mail } })).rejects.toThrow("only with a user");
});

test("a webhook's link to an attachment needs no token, and expires", async () => {
  const own = await startHttp();
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ delivery: { webhook: { targets: [{ url: own.url }] } } }) } },
    script: [callsTool("attach_file", { title: "sales.csv", content: "a,b" }), says("Attached.")],
  });
  await ship.run("bot");
  const links = [ship.receiver.accepted[0].data, JSON.parse(own.requests[0].body)].map(
    ({ attachments }) => new URL(attachments[0].file, ship.url),
  );
  for (const link of links) expect(await (await fetch(link)).text()).toBe("a,b");
  await ship.advance(8 * 86_400_000);
  for (const link of links) expect((await fetch(link)).status).toBe(401);
});
