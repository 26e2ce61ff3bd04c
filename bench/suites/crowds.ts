// Crowds of subscribers, channels, robots and missed slots, with /healthz asked meanwhile.
// CROWDS=refusing,hanging,channels,robots,downtime chooses some.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { until } from "../../test/support/until.ts";
import { BINARY, openBench } from "../support/bench.ts";
import { report } from "../support/figures.ts";
import { timeDuring, timed, watchHealth } from "../support/watch.ts";
import { trigger, workloadConfig } from "../support/workload.ts";

const plan = [{ agent: "reader", description: "Look." }];
const named = (count, prefix, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [prefix + at, make(at)]));

async function startReceiver(answer) {
  const receiver = { requests: 0 };
  const server = createServer((request, response) => {
    receiver.requests++;
    answer(response, request);
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  server.unref();
  return Object.assign(receiver, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  });
}

/** A webhook channel for each subscriber, on as few robots as a config allows: one lists 1,000. */
function crowdConfig(model, count, url) {
  const channels = named(count, "c", (at) => ({ platform: "webhook", base_url: `${url}/${at}` }));
  const deliver = Object.keys(channels).map((channel) => ({ channel }));
  const robots = named(Math.ceil(count / 1000), "crowd", (at) => ({
    plan,
    deliver: deliver.slice(at * 1000, (at + 1) * 1000),
  }));
  return { ...workloadConfig(model), channels, robots };
}

async function failingCrowd(bench, model, { count, answer, forMs }) {
  const arrivals = [];
  const failing = await startReceiver(answer);
  const healthy = await startReceiver((response) => {
    response.end();
    arrivals.shift()?.();
  });
  const config = crowdConfig(model, count, failing.url);
  const crowds = Object.keys(config.robots);
  config.channels.healthy = { platform: "webhook", base_url: healthy.url };
  config.robots.other = { plan, quota: { max: 50, queue: 1000 }, deliver: [{ channel: "healthy" }] };
  const server = await bench.serve(config);
  const deliverOne = () =>
    Promise.all([new Promise((done) => arrivals.push(done)), trigger(server, "other")]);
  await deliverOne();
  report("  another robot, trigger to arrival, before", await timeDuring(sleep(3000), 500, deliverOne), "ms");

  for (const crowd of crowds) await trigger(server, crowd);
  const others = timeDuring(sleep(forMs), 500, deliverOne);
  await watchHealth(server, others);
  report("  another robot, trigger to arrival, meanwhile", await others, "ms");
  if (failing.requests < count) throw new Error(`Only ${failing.requests} subscribers were tried.`);
  console.log(`    requests to the failing host in ${forMs / 1000} s: ${failing.requests}`);
  failing.close();
}

const CROWDS = {
  async refusing(bench, model) {
    console.log("  700 subscribers answer 503");
    const answer = (response) => response.writeHead(503).end();
    await failingCrowd(bench, model, { count: 700, answer, forMs: 30_000 });
  },

  async hanging(bench, model) {
    console.log("  1,100 subscribers hang");
    await failingCrowd(bench, model, { count: 1100, answer() {}, forMs: 45_000 });
  },

  async channels(bench, model) {
    const receiver = await startReceiver((response) => response.end());
    const empty = await bench.serve(workloadConfig(model));
    await empty.stop();
    report("a first start with no channels", [empty.readyMs / 1000], "s");
    const server = await bench.serve(crowdConfig(model, 700, receiver.url));
    report("a start with 700 new channels", [server.readyMs / 1000], "s");
    await watchHealth(server, sleep(3000));
  },

  async robots(bench, model) {
    const { channels } = crowdConfig(model, 1, (await startReceiver((response) => response.end())).url);
    const server = await bench.serve(workloadConfig(model));
    const path = join(bench.folder, "watchbill.yaml");
    const robots = named(10_000, "r", () => ({
      clock: { cron: "0 0 29 2 *" },
      plan,
      deliver: [{ channel: "c0" }],
    }));
    writeFileSync(
      path,
      stringify({ ...workloadConfig(model), channels, robots }, { aliasDuplicateObjects: false }),
    );
    const command = [BINARY, "apply", "--config", path, "--data", join(bench.folder, "data")];
    const env = { WATCHBILL_TOKEN: server.token };
    const applied = timed(() => promisify(execFile)(process.execPath, command, { env }));
    const watched = watchHealth(server, applied);
    report("a first `watchbill apply` of 10,000 robots", [(await applied) / 1000], "s");
    await watched;
  },

  async downtime(bench, model) {
    const two = (number) => String(number).padStart(2, "0");
    const times = Array.from({ length: 288 }, (_, at) => `${two(Math.floor(at / 12))}:${two((at % 12) * 5)}`);
    const robots = named(12, "r", () => ({ clock: { times, tz: "Europe/Berlin" }, plan }));
    const server = await bench.serve({ ...workloadConfig(model), robots });
    const { pool } = await bench.database();
    await pool.query("update schedules set next_due_at = next_due_at - interval '8 hours'");
    const missed = "select count(*)::int from receipts where outcome = 'missed'";
    const caughtUp = timed(() => until(async () => (await pool.query(missed)).rows[0].count >= 12 * 95));
    const watched = watchHealth(server, Promise.all([caughtUp, sleep(3000)]));
    report("12 robots of 288 times a day catch up on 8 h in", [(await caughtUp) / 1000], "s");
    await watched;
  },
};

export default async function crowds(shared) {
  const model = await shared.model({ TOOL_CALLS: "0" });
  for (const name of process.env.CROWDS?.split(",") ?? Object.keys(CROWDS)) {
    // A database for each, so that none inherits another's backlog.
    const bench = await openBench();
    await CROWDS[name](bench, model).finally(bench.close);
  }
}
