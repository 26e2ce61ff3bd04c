import { expect, test } from "vitest";
import { publish } from "../support/events.ts";
import { clientOf } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";

test("every reader gets large events in batches that are bounded in bytes, and misses none", async () => {
  const ship = await startWatchbill();
  const take = async (limit) =>
    (await ship.ok("POST", "/v1/queues/services.demo.reader/take", { types: ["big.*"], limit })).data;
  await take(0);
  const events = [];
  while (events.length < 7) {
    const correlation_ids = events.slice(-1).map(({ event_id }) => event_id);
    events.push(await publish(ship, "big.one", { text: "x".repeat(900_000) }, { correlation_ids }));
  }
  const seqs = events.map(({ seq }) => seq);
  const page = async (query) => {
    const { data, ...rest } = await ship.get(`/v1/events?type=big.one&${query}`);
    return { seqs: data.map(({ seq }) => seq), ...rest };
  };

  expect(await page("")).toEqual({ seqs: seqs.slice(0, 4), next: seqs[3], has_more: true });
  expect(await page(`after=${seqs[3]}`)).toMatchObject({ seqs: seqs.slice(4), has_more: false });
  expect(await page("latest=true")).toMatchObject({ seqs: seqs.slice(3), has_more: true });

  const chain = await ship.get(`/v1/events/${events[0].event_id}/chain?expand=true`);
  expect([chain.descendants.length, chain.events.length, chain.has_more]).toEqual([6, 4, true]);

  const takes = [await take(200), await take(200)];
  expect(takes.map(({ length }) => length)).toEqual([5, 2]);
  const dead = takes.flat().map(({ id }) => ({ id, error: "no", attempts: 1 }));
  await ship.request("POST", "/v1/queues/services.demo.reader/settle", { dead });
  const letters = await ship.get("/v1/dead-letters");
  expect([letters.data.length, letters.has_more]).toEqual([5, true]);

  const streamed = [];
  for await (const { id } of clientOf(ship).streamEvents({ type: "big.one", after: 0 }))
    if (streamed.push(Number(id)) === seqs.length) break;
  expect(streamed).toEqual(seqs);
});
