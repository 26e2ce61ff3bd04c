import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { watchbill } from "../support/binary.ts";
import { numbered, startTelegram, tell } from "../support/chat.ts";
import { publish } from "../support/events.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

test("deliveries and a transcript say when there is more, and it can be read", async () => {
  const ship = await startWatchbill({ config: { robots: { bot: simpleRobot() } }, script: numbered });
  const run = await ship.run("bot");
  const [oldest] = await ship.deliveries();
  await ship.sql(`
    insert into deliveries overriding system value
    select (jsonb_populate_record(d, jsonb_build_object('id', 'notice-' || n, 'number', 100 + n, 'kind', 'notice'))).*
    from deliveries d, generate_series(1, 1000) n`);
  const { data, has_more } = await ship.get("/v1/deliveries");
  expect([data.length, has_more]).toEqual([1000, true]);
  expect(await ship.get(`/v1/deliveries?before=${data[0].id}`)).toEqual({ data: [oldest], has_more: false });

  const transcript = `/v1/executions/${run.id}/transcript`;
  const first = await ship.get(`${transcript}?limit=1`);
  const rest = await ship.get(`${transcript}?after=${first.next}`);
  expect([first.has_more, rest.has_more]).toEqual([true, false]);
  expect([...first.data, ...rest.data]).toEqual(await ship.transcript(run.id));
});

test("events, chains and dead letters say when there is more", async () => {
  const ship = await startWatchbill();
  const queue = "/v1/queues/services.demo.reader";
  const take = (limit) => ship.ok("POST", `${queue}/take`, { types: ["demo.*"], limit });
  await take(0);
  const ids = Array.from({ length: 103 }, () => randomUUID());
  await Promise.all(
    ids.map((event_id, at) =>
      publish(ship, "demo.link", {}, { event_id, correlation_ids: ids.slice(at + 1, at + 2) }),
    ),
  );
  const dead = (await take(200)).data.map(({ id }) => ({ id, error: "No.", attempts: 1 }));
  await ship.ok("POST", `${queue}/settle`, { dead });

  const first = await ship.get("/v1/events?type=demo.*");
  const rest = await ship.get(`/v1/events?type=demo.*&after=${first.next}&limit=3`);
  expect([first.has_more, rest.data.length, rest.has_more]).toEqual([true, 3, false]);
  expect((await ship.get(`/v1/events/${ids[50]}/chain`)).has_more).toBe(false);
  expect((await watchbill(ship, "events")).stderr).toContain("There are earlier events");
  expect((await watchbill(ship, "events", "chain", ids[0])).stderr).toContain("too long to show whole");
  expect((await watchbill(ship, "events", "dead")).stderr).toContain("more dead letters");
});

test("a list in a chat says how many more there are, and its delivery is listed as a reply", async () => {
  const telegram = await startTelegram();
  const robots = Object.fromEntries(Array.from({ length: 52 }, (_, at) => [`bot-${at}`, simpleRobot()]));
  const tg = { ...telegram.channel, allow: ["7"], robots: Object.keys(robots) };
  const ship = await startWatchbill({ config: { channels: { tg }, robots } });
  await tell(ship, "tg", ...telegram.update({ from: { id: 7 }, chat: { id: 7 }, text: "/subscribe" }));
  expect(telegram.texts("7")).toEqual([expect.stringContaining("and 2 more")]);
  expect((await ship.get("/v1/deliveries?kind=reply")).data).toMatchObject([
    { status: "sent", channel: "tg" },
  ]);
});

test("a team's inbox says when it is cut", async () => {
  const ship = await startWatchbill({ config: { teams: { crew: { workers: ["scout"] } } } });
  await ship.ok("POST", "/v1/teams/crew/messages", { to: "scout", message: "Hello." });
  const inbox = () => ship.get("/v1/teams/crew/inbox?agentId=scout");
  expect((await inbox()).has_more).toBeUndefined();
  await ship.sql(`insert into messages (workspace_id, team_id, agent_id, sender, type, body, created_at)
    select workspace_id, team_id, agent_id, sender, type, body, created_at from messages, generate_series(1, 1000)`);
  expect(await inbox()).toMatchObject({ has_more: true, data: { length: 1000 } });
});
