// How soon work goes on after the network to the database has failed, and whether a burst of hooks costs slots.
// OUTAGES=silence,switchover,hooks chooses some.
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, request } from "undici";
import { startRelay } from "../../test/support/relay.ts";
import { until } from "../../test/support/until.ts";
import { openBench } from "../support/bench.ts";
import { inLanes, report } from "../support/figures.ts";
import { timed, watchHealth } from "../support/watch.ts";
import { workloadConfig } from "../support/workload.ts";

const HOOKS = 5000;
const plan = [{ agent: "reader", description: "Look." }];
const ticking = { clock: { every: "1s" }, plan };

/** Times from the start of a fault to the end of the first run that began after it. */
async function recovery(bench, model, label, strike) {
  const { url, pool } = await bench.database();
  const relay = await startRelay(url);
  const config = { ...workloadConfig(model), robots: { ticking } };
  const server = await bench.serve(config, { DATABASE_URL: relay.url });
  const completed = "select from executions where status = 'completed' and created_at > $1";
  const nextResult = async (since = new Date()) =>
    until(async () => (await pool.query(completed, [since])).rowCount > 0);
  const seconds = [];
  async function strikeThrice() {
    for (let round = 0; round < 3; round++) {
      await nextResult();
      await sleep(3000 + round * 330);
      seconds.push((await timed(() => Promise.all([strike(relay), nextResult()]))) / 1000);
    }
  }
  console.log(`  ${label}`);
  await watchHealth(server, strikeThrice());
  report("  to the next result", seconds, "s");
  await server.stop();
  relay.close();
}

async function burst(bench, model, connections) {
  const hooked = { plan, quota: { max: 2, queue: HOOKS }, events: [{ type: "webhook", source: "alerts" }] };
  const server = await bench.serve({ ...workloadConfig(model), robots: { ticking, hooked } });
  const dispatcher = new Agent({ connections });
  async function post(at) {
    const { statusCode, body } = await request(`${server.url}/v1/hooks/hooked/alerts`, {
      dispatcher,
      method: "POST",
      headers: { authorization: `Bearer ${server.token}` },
      body: JSON.stringify({ at }),
    });
    const text = await body.text();
    if (statusCode !== 202) throw new Error(`A hook got ${statusCode}: ${text}`);
  }
  await sleep(3000);
  const since = new Date();
  console.log(`  ${HOOKS} hooks over ${connections} connections`);
  const posted = timed(() => inLanes(HOOKS, connections, post));
  await watchHealth(server, posted);
  report("  all taken in", [(await posted) / 1000], "s");
  await sleep(2000);
  const { pool } = await bench.database();
  const slots =
    "select outcome, count(*) from receipts where trigger_type = 'clock' and due_at > $1 group by 1";
  const { rows } = await pool.query(slots, [since]);
  console.log(
    `    a one-second robot's slots: ${rows.map((row) => `${row.count} ${row.outcome}`).join(", ")}`,
  );
  await dispatcher.close();
}

const OUTAGES = {
  silence: [
    (bench, model) => recovery(bench, model, "Every connection goes silent", (relay) => relay.silence()),
  ],
  switchover: [
    (bench, model) =>
      recovery(bench, model, "A switchover, read-only for 5 s", (relay) =>
        relay.switchOver(() => sleep(5000)),
      ),
  ],
  hooks: [200, 2000].map((connections) => (bench, model) => burst(bench, model, connections)),
};

export default async function outages(shared) {
  const model = await shared.model({ TOOL_CALLS: "0" });
  for (const measure of (process.env.OUTAGES?.split(",") ?? Object.keys(OUTAGES)).flatMap(
    (name) => OUTAGES[name],
  )) {
    const bench = await openBench();
    await measure(bench, model).finally(bench.close);
  }
}
