import { expect, onTestFinished, test } from "vitest";
import { openSession, sendEnvelope, workQueue } from "../../src/events/broker.ts";
import { createBroker } from "../support/broker.ts";
import { manualClock } from "../support/clock.ts";
import { envelope } from "../support/events.ts";
import { gate, until } from "../support/until.ts";

test("a broker that does not answer in 30 s fails what was asked, and loses its session", async (context) => {
  const clock = manualClock(0);
  const session = await openSession((await createBroker(context)).url, clock);
  onTestFinished(session.close);
  const asked = [sendEnvelope(session.channel, envelope("demo.x")), session.channel.assertQueue("q")];
  // In the same turn, so before any answer can be read.
  clock.set(30_000);
  for (const { reason } of await Promise.allSettled(asked))
    expect(reason.message).toContain("no answer within 30s");
  expect(session.lost.aborted).toBe(true);
});

test("large messages are taken a few at a time, each once and in order", async (context) => {
  const broker = await createBroker(context);
  const session = await openSession(broker.url);
  onTestFinished(session.close);
  const { opened, open } = gate();
  const taken = [];
  await workQueue(session, { queue: "large", types: ["#"] }, 1000, async (body) => {
    taken.push(Number.parseInt(body.toString("utf8", 0, 5), 10));
    await opened;
    return "done";
  });
  const all = Array.from({ length: 40 }, (_, at) => at);
  for (const at of all) await broker.publish("demo.x", String(at).padEnd(900_000));
  // 19 fill 16 MiB, and 10 more may be sent ahead.
  await until(
    async () => (await broker.channel.checkQueue("large")).messageCount === 11 && taken.length === 29,
  );
  open();
  await until(() => taken.length >= all.length);
  expect(taken).toEqual(all);
});
