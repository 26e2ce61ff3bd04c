// How long /healthz takes while a server does something else.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { percentile, report } from "./figures.ts";
import { trigger } from "./workload.ts";

const PROBE_EVERY_MS = 20;
export const PROBE_FOR_MS = 3000;

/** Repeats `work`, which gives what came of it. Probes go by the clock, so that a stall counts for all its length. */
export async function probeDuring(server, label, work) {
  const probes = [];
  const probe = async (sentAt) => {
    const response = await fetch(`${server.url}/healthz`);
    await response.text();
    return response.ok ? performance.now() - sentAt : Infinity;
  };
  const timer = setInterval(() => probes.push(probe(performance.now())), PROBE_EVERY_MS);
  const startedAt = performance.now();
  let times = 0;
  try {
    for (; performance.now() - startedAt < PROBE_FOR_MS; times++) await work();
  } finally {
    clearInterval(timer);
  }
  const each = ((performance.now() - startedAt) / times / 1000).toFixed(2);
  const delays = await Promise.all(probes);
  report(`${label} (${each} s each, ${delays.length} probes)`, [percentile(delays, 0.99)], "ms");
}

/** Runs a robot until its result is delivered, and checks that or its error. */
export async function runToEnd(server, pool, robot, outcome) {
  const { execution_id: id } = await trigger(server, robot);
  const busy =
    "select from executions where ended_at is null union all select from deliveries where status = 'pending'";
  while ((await pool.query(busy)).rows.length > 0) await sleep(50);
  const { rows } = await pool.query(
    "select concat(error, outputs->'report'->>'body') as said from executions where id = $1",
    [id],
  );
  assert.match(rows[0].said, outcome);
}
