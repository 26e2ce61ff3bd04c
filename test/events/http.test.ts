import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createEnvelope } from "../../src/events/envelope.ts";
import { followEvents } from "../../src/events/follow.ts";
import { typeMatcher } from "../../src/events/pattern.ts";
import { publishEvents } from "../../src/events/publish.ts";
import { answerTo, envelope, eventsOf, publish } from "../support/events.ts";
import { TOKEN, tempFolder } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

test("an event is filled out to eight keys, stored once, and listed by pattern", async () => {
  const ship = await startWatchbill();
  const bare = {
    event_type: "demo.thing.made",
    source: { host: "h", type: "hook" },
    payload: null,
    timestamp: "2026-01-14T18:44:23.551061",
    extra: 1,
  };
  const first = await ship.request("POST", "/v1/events", bare);
  expect(first.status).toBe(201);
  expect(
    await ship.request(
      "POST",
      "/v1/events",
      envelope("demo.other", 1, { event_id: first.body.event_id.toUpperCase() }),
    ),
  ).toEqual({ status: 200, body: first.body });
  const racing = envelope("demo.other");
  const statuses = await Promise.all(
    Array.from({ length: 8 }, async () => (await ship.request("POST", "/v1/events", racing)).status),
  );
  expect(statuses.sort()).toEqual([...Array(7).fill(200), 201]);

  const page = await ship.get("/v1/events?type=demo.%23&limit=1");
  const { extra: _, ...given } = bare;
  expect(page).toEqual({
    data: [
      {
        ...given,
        ...first.body,
        timestamp: "2026-01-14T18:44:23.551061Z",
        version: "1.0.0",
        correlation_ids: [],
        agent_context: null,
      },
    ],
    has_more: true,
    next: first.body.seq,
  });
  for (const query of [`type=demo.%23&after=${page.next}`, "type=demo.*", "latest=true&limit=1"]) {
    expect((await ship.get(`/v1/events?${query}`)).data).toMatchObject([{ event_id: racing.event_id }]);
  }
});

test("what is not a valid envelope, or is Watchbill's own type, is refused and stores nothing", async () => {
  const ship = await startWatchbill();
  const before = await eventsOf(ship, "#");
  for (const [body, status, text] of [
    [{ agent_id: "scout", message: "Hi" }, 400, "event_type"],
    [{ ...envelope("demo.x"), payload: undefined }, 400, "payload"],
    [envelope("Demo.X"), 400, "event_type"],
    [envelope("demo.x", {}, { version: "2.0.0" }), 400, "version"],
    [envelope("demo.x", {}, { correlation_ids: null }), 400, "correlation_ids"],
    [envelope("demo.x", {}, { source: { host: "h", type: { toString: 1 } } }), 400, "source.type"],
    [envelope("demo.x", "a\u0000"), 400, "U+0000"],
    [envelope("agent.feedback.requested", { agent_id: "scout" }), 400, "payload.message"],
    [envelope("execution.completed", { execution_id: "x" }), 403, "Only Watchbill"],
    ...[
      "execution.steered",
      "execution.updated",
      "token.created",
      "token.revoked",
      "task.deleted",
      "subscription.updated",
      "conversation.moved",
    ].map((type) => [envelope(type), 403, "Only Watchbill"]),
    [envelope("demo.x", "x".repeat(1_100_000)), 413, "1 MiB"],
  ]) {
    expect(await ship.request("POST", "/v1/events", body)).toMatchObject({
      status,
      body: { error_description: expect.stringContaining(text) },
    });
  }
  expect(await eventsOf(ship, "#")).toEqual(before);
});

test("the stream starts now, or after Last-Event-ID, which beats `after`", async () => {
  const ship = await startWatchbill();
  const [one, two] = [await publish(ship, "demo.one"), await publish(ship, "demo.two")];
  async function firstFrame(query, headers, then = async () => {}) {
    const response = await fetch(`${ship.url}/v1/events/stream?type=demo.*${query}`, {
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
    });
    await then();
    let text = "";
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      const [, id, event, data] = /id: (.*)\nevent: (.*)\ndata: (.*)\n\n/.exec(text) ?? [];
      if (id) return [Number(id), event, JSON.parse(data).event_id];
    }
  }
  expect(await firstFrame("&after=0")).toEqual([one.seq, "demo.one", one.event_id]);
  expect(await firstFrame("&after=0", { "last-event-id": one.seq })).toEqual([
    two.seq,
    "demo.two",
    two.event_id,
  ]);
  expect((await firstFrame("", {}, () => publish(ship, "demo.three")))[1]).toBe("demo.three");
});

test("a follower that falls far behind still gets each event once, in order", async () => {
  const { engine } = (await startWatchbill()).server;
  const write = (from, count) =>
    publishEvents(
      engine,
      Array.from({ length: count }, (_, at) => ({
        envelope: createEnvelope("demo.n", from + at),
        workspace_id: "default",
        publisher: null,
      })),
    );
  await write(0, 1);
  const seen = [];
  for await (const { envelope } of followEvents(
    engine,
    { types: ["demo.n"] },
    0,
    new AbortController().signal,
  )) {
    seen.push(envelope.payload);
    if (envelope.payload === 0) await write(1, 2999);
    if (envelope.payload === 2999) await write(3000, 1);
    if (envelope.payload === 3000) break;
  }
  expect(seen).toEqual(Array.from({ length: 3001 }, (_, at) => at));
});

test("patterns match as an AMQP topic binding does", () => {
  const fits = ([word, ...pattern], type) => {
    if (word === undefined) return type.length === 0;
    if (word === "#") return [...type, ""].some((_, at) => fits(pattern, type.slice(at)));
    return type.length > 0 && (word === "*" || word === type[0]) && fits(pattern, type.slice(1));
  };
  const words = (...choices) => fc.array(fc.constantFrom(...choices), { minLength: 1, maxLength: 4 });
  const property = fc.property(
    words("a", "ab", "*", "#"),
    words("a", "ab", "b"),
    (pattern, type) => typeMatcher([pattern.join(".")])(type.join(".")) === fits(pattern, type),
  );
  fc.assert(property, { seed: 6, numRuns: 2000 });
});

test("a chain lists causes first, names absent parents, survives a cycle, and can be rebuilt", async () => {
  const ship = await startWatchbill();
  const [absent, root, left, right, last] = Array.from({ length: 5 }, () => randomUUID());
  // Published effects first, with a short cut from root to last, and a cycle back to root.
  for (const [event_id, ...correlation_ids] of [
    [last, root, right],
    [right, left],
    [left, root],
    [root, absent],
  ])
    await publish(ship, "demo.step", {}, { event_id, correlation_ids });
  const chain = (id) => ship.get(`/v1/events/${id}/chain`);
  const expected = {
    event_id: root,
    parents: [absent],
    children: [left, last],
    ancestors: [absent],
    descendants: [left, right, last],
    has_more: false,
  };
  expect({ ...(await chain(root)), children: (await chain(root)).children.sort() }).toEqual({
    ...expected,
    children: expected.children.toSorted(),
  });
  expect((await chain(last)).ancestors).toEqual([absent, root, left, right]);
  expect((await chain(absent)).children).toEqual([root]);
  for (const id of [randomUUID(), "nonsense"])
    expect((await ship.request("GET", `/v1/events/${id}/chain`)).status).toBe(404);

  await publish(ship, "demo.step", {}, { event_id: absent, correlation_ids: [last] });
  await ship.sql("delete from event_links");
  const command = await publish(ship, "bloodbank.correlation.rebuild");
  expect((await answerTo(ship, command, "bloodbank.command.completed")).payload.count).toBe(6);
  expect((await chain(root)).descendants.sort()).toEqual([absent, left, right, last].sort());
});

test("schema files add types, are reloaded by command, and a bad one keeps the old set", async () => {
  const folder = tempFolder();
  const save = (type, schema) => writeFileSync(join(folder, `${type}.json`), JSON.stringify(schema));
  save("demo.order.placed", { type: "object", required: ["total"] });
  const ship = await startWatchbill({ env: { WATCHBILL_EVENT_SCHEMAS: folder } });
  const status = async (type, payload) =>
    (await ship.request("POST", "/v1/events", envelope(type, payload))).status;
  const refresh = async () =>
    (await answerTo(ship, await publish(ship, "bloodbank.registry.refresh"), "bloodbank.command.*")).payload;
  expect([await status("demo.order.placed", {}), await status("demo.order.paid", {})]).toEqual([400, 201]);

  save("demo.order.paid", { $schema: "http://json-schema.org/draft-07/schema#", type: "integer" });
  expect(await refresh()).toEqual({ command: "bloodbank.registry.refresh", count: 2 });
  save("demo.order.placed", {});
  save("execution.completed", {});
  expect((await refresh()).error).toContain("belongs to watchbill");
  expect([await status("demo.order.placed", {}), await status("demo.order.paid", {})]).toEqual([400, 400]);

  const replay = await publish(ship, "bloodbank.event.replay", { queue: "services.no.such", after: 0 });
  expect((await answerTo(ship, replay, "bloodbank.command.failed")).payload.error).toContain(
    "no queue services.no.such",
  );
});
