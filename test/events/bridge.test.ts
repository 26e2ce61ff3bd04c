import { expect, test } from "vitest";
import { serveBinary } from "../support/binary.ts";
import { createBroker } from "../support/broker.ts";
import { envelope, eventsOf, publish } from "../support/events.ts";
import { createProject } from "../support/project.ts";
import { serveProject, startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const carries = ({ logs }) => logs.some((line) => line.includes("carries the bridge"));

test("events cross both ways in Bloodbank's form, once, and poison is dead-lettered", async (context) => {
  const broker = await createBroker(context);
  const ship = await startWatchbill({ env: { AMQP_URL: broker.url } });
  await until(() => carries(ship));
  const seen = await broker.watch("demo.*");
  const { seq: _, ...out } = await publish(ship, "demo.out", { text: "héllo" });
  await until(() => seen.length);
  expect(seen[0]).toMatchObject({
    envelope: out,
    fields: { routingKey: "demo.out" },
    properties: {
      contentType: "application/json",
      contentEncoding: "utf-8",
      deliveryMode: 2,
      messageId: out.event_id,
      correlationId: undefined,
    },
  });

  const poison = [
    "{nope",
    JSON.stringify({ agent_id: "scout" }),
    JSON.stringify(envelope("demo.x", "\u0000")),
    JSON.stringify(envelope("demo.x", "x".repeat(1_100_000))),
    JSON.stringify(envelope("robot.deleted", { robot: "a" })),
    // The error quotes the wrong value, and must still fit in a header.
    JSON.stringify(envelope("demo.x", {}, { source: { host: "h", type: "x".repeat(200_000) } })),
  ];
  for (const body of poison) await broker.publish("bad.one", body);
  const incoming = envelope("demo.in");
  for (let times = 0; times < 2; times++) await broker.publish("demo.in", incoming);
  await until(async () => (await eventsOf(ship, "demo.in")).length);
  await publish(ship, "demo.last");
  await until(
    async () =>
      seen.at(-1).envelope.event_type === "demo.last" && (await eventsOf(ship, "demo.*")).length === 3,
  );

  // Twice from the test itself, and never again from the bridge.
  expect(seen.map(({ envelope }) => envelope.event_type)).toEqual([
    "demo.out",
    "demo.in",
    "demo.in",
    "demo.last",
  ]);
  const letters = await until(async () => {
    const { data } = await ship.get("/v1/dead-letters");
    return data.length === poison.length && data;
  });
  expect(letters.map(({ body }) => body)).toEqual(poison);
  expect(letters.map(({ error }) => error)).toEqual(
    ["not JSON", "not a valid envelope", "U+0000", "1 MiB", "Only Watchbill", "source.type"].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test("a broker that is down at the start blocks nothing, and one server at a time carries the bridge", async (context) => {
  const broker = await createBroker(context);
  const [proxy, seen] = [await broker.proxy(), await broker.watch("demo.*")];
  proxy.cut();
  const first = await startWatchbill({ env: { AMQP_URL: proxy.url } });
  await publish(first, "demo.early");
  await until(() => first.logs.some((line) => line.includes("No connection to the broker")));
  const second = await serveProject(first, first.clock);
  proxy.mend();
  await publish(second, "demo.middle");
  await until(() => seen.length === 2);
  expect([first, second].map(carries)).toEqual([true, false]);

  await first.stop();
  await publish(second, "demo.late");
  await until(() => seen.length === 3);
  expect(seen.map(({ envelope }) => envelope.event_type)).toEqual(["demo.early", "demo.middle", "demo.late"]);
  expect(first.logs.join()).not.toContain("CANARY");
});

test("with the broker cut off in the middle of 10,000 events and the server killed, a plain consumer gets every id", async (context) => {
  const broker = await createBroker(context);
  const [proxy, seen] = [await broker.proxy(), await broker.watch("demo.n")];
  const project = await createProject({ env: { AMQP_URL: proxy.url } });
  const first = await serveBinary(project);
  await first.sql(
    `
    insert into events (event_id, event_type, workspace_id, publisher, envelope, created_at)
    select id, 'demo.n', 'default', 'usr_admin', $1::jsonb || jsonb_build_object('event_id', id, 'payload', n), now()
    from (select gen_random_uuid() as id, n from generate_series(1, 10000) n) given`,
    [{ ...envelope("demo.n"), correlation_ids: [] }],
  );
  const distinct = () => new Set(seen.map(({ envelope }) => envelope.event_id));

  await until(() => seen.length > 1000);
  proxy.cut();
  await until(() => first.output.stderr.includes("No connection to the broker"));
  const beforeMending = distinct().size;
  proxy.mend();
  await until(() => distinct().size > beforeMending + 1000);
  await first.signal("SIGKILL");
  expect(distinct().size).toBeLessThan(10_000);

  await first.sql("update leaders set held_until = now()");
  const second = await serveBinary(project);
  await until(() => distinct().size === 10_000);
  expect([...new Set(seen.map(({ envelope }) => envelope.payload))]).toEqual(
    Array.from({ length: 10_000 }, (_, at) => at + 1),
  );
  expect(await second.sql("select count(*)::int from events where event_type = 'demo.n'")).toEqual([
    { count: 10_000 },
  ]);
});
