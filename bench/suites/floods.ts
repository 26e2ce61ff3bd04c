// A server's growth, and its /healthz, while one peer sends without end. FLOODS=PATTERN runs only some.

import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { floodingMcpProgram } from "../../test/support/floods.ts";
import { percentile } from "../support/figures.ts";
import { probeHealth } from "../support/probes.ts";

const PEERS = fileURLToPath(new URL("../support/flooding-peers.ts", import.meta.url));
const WATCH_MS = 6000;
const STALLED_READERS = 10;
const LARGE_EVENTS = 200;

const robot = (task, more) => ({ robots: { bot: { plan: [{ description: "Look.", ...task }], ...more } } });
const program = (...args) => ({ processes: { say: { command: "echo", args } } });

const model = (provider, flood) => (url) => ({
  models: {
    default: {
      provider,
      model: "x",
      api_key: "k",
      max_tokens: 99,
      retries: 0,
      base_url: `${url}/${flood}/v1`,
    },
  },
  agents: { scout: {} },
  ...robot({ agent: "scout" }),
});
const mcp = (server) => ({ tools: { mcp: { ops: server } }, ...robot({ mcp: "ops.look" }) });
const channel = (settings, to) => ({
  ...program("Hello."),
  channels: { out: settings },
  ...robot({ process: "say" }, { deliver: [{ channel: "out", to }] }),
});

const FLOODS = {
  "openai, an error's body": model("openai", "error"),
  "anthropic, one compressed event": model("anthropic", "compressed-event"),
  "google, empty events": model("google", "empty-events"),
  "openai-compatible, reasoning_details": model("openai-compatible", "details"),
  "openai-compatible, empty events": model("openai-compatible", "empty-events"),
  "MCP over HTTP, JSON": (url) => mcp({ url: `${url}/body/mcp` }),
  "MCP over HTTP, other events": (url) => mcp({ url: `${url}/empty-events/mcp` }),
  "MCP over stdio, other lines": () => mcp(floodingMcpProgram('{"level":30}\n{\n', 30_000_000)),
  "MCP over stdio, broken messages": () => mcp(floodingMcpProgram('{"jsonrpc"\n', 30_000_000)),
  "MCP over stdio, one line": () => mcp(floodingMcpProgram("x", 400_000_000)),
  "a webhook's answer": (url) => channel({ platform: "webhook", base_url: `${url}/body` }),
  "Telegram's answer": (url) =>
    channel({ platform: "telegram", bot_token: "1:a", base_url: `${url}/body` }, "1"),
  "Slack's socket": (url) =>
    channel(
      { platform: "slack", mode: "pull", bot_token: "b", app_token: "a", base_url: `${url}/slack` },
      "C1",
    ),
  "a mail server": async (url) => {
    const port = await (await fetch(`${url}/smtp`)).text();
    return channel(
      { platform: "email", from: "a@example.com", base_url: `smtp://127.0.0.1:${port}` },
      "b@example.com",
    );
  },
};

/** Runs `start`, and watches the server until that is done and for `WATCH_MS` at least. */
async function measure(name, server, start) {
  const statusMb = (key) =>
    Number(new RegExp(`${key}:\\s*(\\d+)`).exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]) /
    1024;
  await (await fetch(`${server.url}/healthz`)).text();
  // Linux then counts the peak anew, so that none is missed between two looks.
  writeFileSync(`/proc/${server.pid}/clear_refs`, "5");
  const before = statusMb("VmRSS");
  const watched = () => Promise.all([start(), sleep(WATCH_MS)]).then(([first]) => first);
  const { outcome, answers } = await probeHealth(server, watched);
  const p99 = percentile(
    answers.map(({ ms }) => ms),
    0.99,
  );
  console.log(
    `  ${name}: ${Math.round(statusMb("VmHWM") - before)} MB more, /healthz ${Math.round(p99)} ms (${outcome})`,
  );
}

async function stallReaders(server) {
  const { hostname, port } = new URL(server.url);
  const readers = Array.from({ length: STALLED_READERS }, () => connect(port, hostname).pause());
  for (const reader of readers)
    reader.write(
      `GET /v1/events/stream?after=0 HTTP/1.1\r\nhost: ${hostname}\r\nauthorization: Bearer ${server.token}\r\n\r\n`,
    );
  await sleep(WATCH_MS);
  const replies = await Promise.all(readers.map((reader) => once(reader.resume(), "data")));
  for (const reader of readers) reader.destroy();
  return `${replies.filter(([reply]) => String(reply).startsWith("HTTP/1.1 200")).length} readers`;
}

export default async function floods(bench) {
  const isChosen = (name) => new RegExp(process.env.FLOODS ?? "").test(name);
  const peers = await bench.start(["--import", import.meta.resolve("tsx"), PEERS]);
  const { url, pool } = await bench.database();
  let databases = 0;
  // Each on a database of its own, so that none takes up the last one's run.
  async function newDatabase() {
    await pool.query(`create database flood_${++databases}`);
    const DATABASE_URL = url.replace("/postgres?", `/flood_${databases}?`);
    return { DATABASE_URL, NODE_OPTIONS: "--max-old-space-size=1024" };
  }

  for (const [name, configFor] of Object.entries(FLOODS).filter(([name]) => isChosen(name))) {
    const server = await bench.serve(await configFor(peers.url), await newDatabase());
    await measure(name, server, async () => {
      await fetch(`${peers.url}/begin`);
      const { execution_id } = await server.request("POST", "/v1/robots/bot/trigger", {
        trigger_type: "human",
        messages: [{ role: "user", content: "Go." }],
      });
      await sleep(WATCH_MS);
      const { status, error } = await server.request("GET", `/v1/executions/${execution_id}`);
      if (status === "running") await server.request("POST", `/v1/executions/${execution_id}/cancel`, {});
      const begun = await (await fetch(`${peers.url}/end`)).text();
      return `${begun} floods over the network; the run is ${status}${error ? `: ${error.slice(0, 160)}` : ""}`;
    });
    await server.stop();
  }

  const name = "stalled readers of 900 KB events";
  if (!isChosen(name)) return;
  const env = await newDatabase();
  const server = await bench.serve(program(), env);
  const payload = { text: "x".repeat(900_000) };
  for (let count = 0; count < LARGE_EVENTS; count++) {
    const source = { host: "bench", type: "manual" };
    await server.request("POST", "/v1/events", {
      event_id: crypto.randomUUID(),
      event_type: "big.one",
      source,
      payload,
    });
  }
  // A new server, whose heap has not grown to take those in.
  await server.stop();
  const fresh = await bench.serve(program(), env);
  await measure(name, fresh, () => stallReaders(fresh));
}
