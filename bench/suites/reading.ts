// How long a page takes to read, how long /healthz takes meanwhile, and with ARTICLES set, how well articles are extracted.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scoreArticles } from "../support/articles.ts";
import { median, report } from "../support/figures.ts";
import { probeDuring, runToEnd } from "../support/probes.ts";

const WARM_UP = 5;
const ROUNDS = 5;
const ENDED = "took more than 10 s|ended its worker|nested too deeply|came to more than";

/** `[label, the peer's path, how its text starts]` */
const DOCUMENTS = [
  ["a news page of 4.5 MB", "news/4500000", /^# Harbour news/],
  ["1 MB of unclosed <div>", "divs/1000000", new RegExp(ENDED)],
  ["a table of 1 MB whose cells each span 99 by 99", "spans/1000000", new RegExp(`^\\| a|${ENDED}`)],
  ["a feed of 15 MB", "feed/15000000", /Entries in this feed: 44\d\d/],
  ["a feed of 500,000 entries", "items/15000000", new RegExp(`Entries in this feed|${ENDED}`)],
  ["a PDF of 500 pages", "pdf/500", /^## Page 1 of 500/],
  ["a PDF that inflates to 200 MB", "swelling/1", new RegExp(ENDED)],
];

/** From the request to the Markdown, through the built code and its worker. */
async function times(peer) {
  const { browse } = await import("../../dist/tools/web/page.js");
  async function time(path) {
    const signal = AbortSignal.timeout(30_000);
    const startedAt = performance.now();
    const { parts } = await browse(new URL(path, peer.url), { owner: "bench" }, () => ({
      signal,
      headers: {},
    }));
    assert.match(parts[0].text, /he end\.$/);
    return performance.now() - startedAt;
  }
  async function rounds(count, path) {
    const taken = [];
    while (taken.length < count) taken.push(await time(path));
    return taken;
  }
  report("the first page, which starts a worker", [await time("/news/200000")], "ms");
  for (const name of ["news", "catalogue"]) {
    await rounds(WARM_UP, `/${name}/200000`);
    const [small, large] = [
      await rounds(ROUNDS, `/${name}/200000`),
      await rounds(ROUNDS, `/${name}/2000000`),
    ];
    report(`${name}, 200 KB`, small, "ms");
    report(`${name}, ten times the size`, [median(large) / median(small)], "times");
  }
}

async function stalls(bench, peer) {
  const each = (make) =>
    Object.fromEntries(DOCUMENTS.map(([, path], at) => [`r${at}`, make(`r${at}`, path)]));
  const server = await bench.serve({
    models: each((_, path) => ({
      provider: "openai-compatible",
      base_url: `${peer.url}/${path}/v1`,
      model: "scripted",
    })),
    tools: { fetch_url: { allow_private: ["127.0.0.1"] } },
    agents: each((model) => ({ model, tools: ["fetch_url"] })),
    robots: each((agent) => ({ plan: [{ agent, description: "Read." }] })),
  });
  const { pool } = await bench.database();
  // The first answer is slower than the rest, whatever else goes on.
  await (await fetch(`${server.url}/healthz`)).text();
  console.log("  /healthz at the 99th percentile, during:");
  await probeDuring(server, "nothing", () => sleep(3000));
  for (const [at, [label, path, outcome]] of DOCUMENTS.entries()) {
    // The peer makes a document when it is first asked for.
    await (await fetch(`${peer.url}/${path}`)).arrayBuffer();
    await probeDuring(server, label, () => runToEnd(server, pool, `r${at}`, outcome));
  }
}

export default async function reading(bench) {
  const peer = await bench.start([
    "--import",
    import.meta.resolve("tsx"),
    join(import.meta.dirname, "../support/reading-peer.ts"),
  ]);
  await times(peer);
  await stalls(bench, peer);
  if (!process.env.ARTICLES) return;
  for (const whole of [false, true]) {
    const { count, precision, recall, f1 } = scoreArticles(process.env.ARTICLES, whole);
    const detail = `${count} articles, precision ${precision.toFixed(2)}, recall ${recall.toFixed(2)}`;
    report(`${whole ? "all of a page's text" : "main text"} (${detail})`, [f1], "F1");
  }
}
