// How long /healthz takes while a real server meets awkward input, and how each parser's time grows with its input.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runInNewContext } from "node:vm";
import { BACKTRACKING } from "../../test/support/awkward.ts";
import { report } from "../support/figures.ts";
import { IN_A_WORKER, ON_THE_MAIN_THREAD } from "../support/parsers.ts";
import { PROBE_FOR_MS, probeDuring, runToEnd } from "../support/probes.ts";

const GIVE_UP_MS = 2000;
/** Shorter times are mostly noise, and would make any ratio. */
const MIN_MS = 5;

const model = (peer, input, provider = "openai-compatible") => ({
  provider,
  base_url: `${peer.url}/${input}/v1`,
  model: "scripted",
  api_key: "none",
});

function configFor(peer) {
  const inputs = ["table", "divs", "page", "commas", "calls"];
  const models = {
    ...Object.fromEntries(inputs.map((input) => [input, model(peer, input)])),
    anthropic: model(peer, "calls", "anthropic"),
  };
  const names = Object.keys(models);
  const robots = Object.fromEntries(names.map((agent) => [agent, { plan: [{ agent, description: "Go." }] }]));
  robots.table.deliver = [{ channel: "tg", to: "1" }];
  // With no plan of its own, it asks the default model for JSON.
  robots.commas = { agents: ["commas"] };
  return {
    models: { ...models, default: models.commas },
    tools: { http: { site: { base_url: `${peer.url}/site` } } },
    channels: {
      tg: {
        platform: "telegram",
        base_url: `${peer.url}/telegram`,
        bot_token: "1:a",
        secret_token: "secret",
      },
    },
    agents: Object.fromEntries(names.map((name) => [name, { model: name, tools: ["site"] }])),
    robots,
  };
}

async function stalls(bench) {
  const peer = await bench.start([
    "--import",
    import.meta.resolve("tsx"),
    join(import.meta.dirname, "../support/awkward-peer.ts"),
  ]);
  const schemas = join(bench.folder, "schemas");
  mkdirSync(schemas);
  writeFileSync(join(schemas, "demo.simple.json"), JSON.stringify({ pattern: BACKTRACKING.pattern }));
  writeFileSync(join(schemas, "demo.lookahead.json"), JSON.stringify({ pattern: "^(?=a)(a+)+$" }));
  const server = await bench.serve(configFor(peer), { WATCHBILL_EVENT_SCHEMAS: schemas });
  const { pool } = await bench.database();

  const run = (robot, outcome) => () => runToEnd(server, pool, robot, outcome);
  const refused = (path, body, why) => () => assert.rejects(server.request("POST", path, body), why);
  const event = (event_type, more) => ({
    event_type,
    source: { host: "h", type: "manual" },
    payload: BACKTRACKING.text,
    ...more,
  });
  const references = { agent_context: { type: "custom", file_references: Array(500_000).fill(1) } };
  const settings = Object.fromEntries(Array.from({ length: 100_000 }, (_, at) => [at, 1]));

  console.log("  /healthz at the 99th percentile, during:");
  const rows = {
    nothing: () => sleep(PROBE_FOR_MS),
    "a table of 1,200 columns for Telegram": run("table", /^a\|a\|/),
    "1 MB of unclosed <div>": run("divs", /took more than 10 s|nested too deeply/),
    "a page of 1.9 MB": run("page", /The end\./),
    "600 KB of trailing commas": run("commas", /more than 10,000 values/),
    "30,000 tool calls": run("calls", /more than 1,000 tool calls/),
    "30,000 tool calls through the AI SDK": run("anthropic", /more than 1,000 tool calls/),
    "a pattern that backtracks": refused("/v1/events", event("demo.simple"), /must match pattern/),
    "one with a lookahead": refused("/v1/events", event("demo.lookahead"), /took more than 10 s/),
    "a list of 500,000 wrong values": refused(
      "/v1/events",
      event("demo.list", references),
      /file_references/,
    ),
    "a map of 100,000 wrong values": refused(
      "/v1/robots",
      { member_id: "r", robot_config: { settings } },
      /settings/,
    ),
  };
  for (const [label, work] of Object.entries(rows)) await probeDuring(server, label, work);
  assert.equal((await pool.query("select from deliveries where status != 'sent'")).rows.length, 0);
  await server.stop();
}

/** The processor's time, which other programs on the machine change little. A refusal is as good as a result. */
function cost(parse, input) {
  const before = process.cpuUsage();
  try {
    runInNewContext("parse(input)", { parse, input }, { timeout: GIVE_UP_MS });
  } catch (error) {
    if (error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return Infinity;
    if (error instanceof TypeError) throw error;
  }
  const { user, system } = process.cpuUsage(before);
  return Math.max((user + system) / 1000, MIN_MS);
}

function growth([name, parse, shapes, size = 100_000]) {
  const best = (input) => {
    const first = cost(parse, input);
    return first > 500 ? first : Math.min(first, cost(parse, input), cost(parse, input));
  };
  const all = Object.entries(shapes).map(([shape, make]) => {
    const [small, large] = [best(make(size)), best(make(10 * size))];
    return { shape: JSON.stringify(shape), large, ratio: large === Infinity ? Infinity : large / small };
  });
  const ended = all.filter(({ large }) => large !== Infinity);
  const [worst] = ended.toSorted((a, b) => b.ratio - a.ratio);
  const longest = Math.max(...ended.map(({ large }) => large)).toFixed(0);
  const givenUp = `${all.length - ended.length} of ${all.length} past ${GIVE_UP_MS} ms`;
  report(`${name} (worst ${worst.shape}; longest ${longest} ms; ${givenUp})`, [worst.ratio], "times");
}

export default async function awkward(bench) {
  if (process.env.ONLY !== "growth") await stalls(bench);
  if (process.env.ONLY === "stalls") return;
  console.log("  Ten times the input, on the main thread:");
  ON_THE_MAIN_THREAD.forEach(growth);
  console.log("  Ten times the input, in a worker:");
  IN_A_WORKER.forEach(growth);
}
