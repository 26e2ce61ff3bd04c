import { expect, test } from "vitest";
import { concernsOf, HOUR, idle, MINUTE, pass } from "../support/health.ts";
import { startHttp } from "../support/http.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { agentsNamed, byAgent } from "../support/teams.ts";
import { until } from "../support/until.ts";

test.each([
  ["it connects again", { bot_token: "123:renewed", mode: "pull" }],
  ["it leaves mode: pull", { mode: "webhook", secret_token: "open-sesame" }],
])("a chat whose messages cannot be fetched is a concern and a notice until %s", async (_, repair) => {
  const telegram = await startHttp(({ url }, response) => {
    if (url.includes("renewed")) return JSON.stringify({ ok: true, result: [] });
    response.statusCode = 401;
    return JSON.stringify({ ok: false, error_code: 401, description: "Unauthorized" });
  });
  const tg = { platform: "telegram", base_url: telegram.url, bot_token: "123:CANARY", mode: "pull" };
  const config = (changes) => ({ channels: { tg: { ...tg, ...changes } }, notices: { channel: "hook" } });
  const ship = await startWatchbill({ config: config() });
  await until(async () => (await ship.sql("select from channels where pull_error is not null")).length);
  await pass(ship, 0);
  await pass(ship, 4 * MINUTE);
  expect(await concernsOf(ship)).toEqual([]);
  await pass(ship, MINUTE);
  const concerns = await concernsOf(ship);
  expect(concerns).toMatchObject([
    {
      kind: "intake",
      robot_name: "tg",
      since: "2027-01-11T08:00:00.000Z",
      text: expect.stringContaining("Unauthorized"),
    },
  ]);
  expect(JSON.stringify(concerns)).not.toContain("CANARY");

  await ship.apply(config(repair));
  await until(async () => (await ship.server.tick().then(() => concernsOf(ship))).length === 0);
  await pass(ship, MINUTE);
  expect(ship.receiver.notices()).toEqual([
    expect.stringContaining("Messages from tg cannot be fetched"),
    expect.stringContaining("no longer a concern"),
  ]);
});

test("a run that a provider keeps waiting is a concern and a notice until the model answers", async () => {
  const limited = failsWith(429, "Slow down.", { "retry-after": "3600" });
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: [limited, limited, says("Done.")],
  });
  await ship.trigger("bot");
  await idle(ship);
  await pass(ship, 14 * MINUTE);
  expect(await concernsOf(ship)).toEqual([]);
  await pass(ship, MINUTE);
  const first = await concernsOf(ship);
  expect(first).toMatchObject([
    {
      kind: "model_failing",
      member_id: "bot",
      since: "2027-01-11T08:00:00.000Z",
      text: expect.stringContaining("Slow down"),
    },
  ]);
  await pass(ship, HOUR);
  expect(await concernsOf(ship)).toMatchObject([{ id: first[0].id, at: "2027-01-11T09:15:00.000Z" }]);

  await pass(ship, HOUR + MINUTE);
  expect([await concernsOf(ship), ship.receiver.results()]).toEqual([[], ["Done."]]);
  expect(ship.receiver.notices()).toEqual([
    expect.stringContaining("Its model keeps failing"),
    expect.stringContaining("no longer a concern"),
  ]);
});

test("a run is a concern once the outside member that it waits for has been silent for an hour", async () => {
  let review;
  const lead = [
    () => callsTool("create-task", { title: "Ship", dependencies: [review.id] }),
    says("Waiting."),
    says("Shipped."),
  ];
  const ship = await startWatchbill({
    config: {
      agents: agentsNamed("lead", "ann", "bob"),
      teams: { crew: { coordination: "swarm", supervisor: "lead", workers: ["ann", "bob"] } },
      robots: { bot: simpleRobot({ plan: [{ team: "crew", description: "Ship it." }] }) },
    },
    script: byAgent({ lead, ann: [says("Done.")], bob: [says("Done.")] }),
  });
  review = await ship.ok("POST", "/v1/teams/crew/tasks", { title: "Review" });
  const task = `/v1/teams/crew/tasks/${review.id}`;
  await ship.ok("POST", `${task}/claim`, { as: "bob" });
  await pass(ship, HOUR);
  const id = await ship.trigger("bot");
  await until(async () => (await ship.sql("select from tasks where wake_at is not null")).length);
  await pass(ship, 59 * MINUTE);
  expect(await concernsOf(ship)).toEqual([]);
  await pass(ship, MINUTE);
  expect(await concernsOf(ship)).toMatchObject([
    {
      kind: "outside_member",
      member_id: "bot",
      execution_id: id,
      since: "2027-01-11T09:00:00.000Z",
      text: `Task ${review.id} (Review) is with bob.`,
    },
  ]);
  expect(ship.receiver.notices()).toEqual([expect.stringContaining("waits for an outside member")]);

  await ship.ok("PATCH", task, { as: "bob", status: "completed" });
  expect([await concernsOf(ship), (await ship.ended(id)).status]).toEqual([[], "completed"]);
});
