// How long /healthz takes while a server does something else.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { percentile, report } from "./figures.ts";
import { trigger } from "./workload.ts";

const PROBE_EVERY_MS = 20;
export const PROBE_FOR_MS = 3000;

/** Asks /healthz until `work` is over. Probes go by the clock, so that a stall counts for all its length. */
export async function probeHealth(server, work) {
  const probes = [];
  const probe = async (sentAt) => {
    const response = await fetch(`${server.url}/healthz`);
    await response.text();
    return { ok: response.ok, ms: performance.now() - sentAt };
  };
  const timer = setInterval(() => probes.push(probe(performance.now())), PROBE_EVERY_MS);
  const outcome = await work().finally(() => clearInterval(timer));
  return { outcome, answers: await Promise.all(probes) };
}

/** Repeats `work` for a while, and reports how /healthz answered meanwhile. */
export async function probeDuring(server, label, work) {
  const { outcome: eachMs, answers } = await probeHealth(server, async () => {
    const startedAt = performance.now();
    let times = 0;
    for (; performance.now() - startedAt < PROBE_FOR_MS; times++) await work();
    return (performance.now() - startedAt) / times;
  });
  const delays = answers.map(({ ok, ms }) => (ok ? ms : Infinity));
  report(
    `${label} (${(eachMs / 1000).toFixed(2)} s each, ${delays.length} probes)`,
    [percentile(delays, 0.99)],
    "ms",
  );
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
