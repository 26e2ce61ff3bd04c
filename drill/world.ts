// Everything outside Watchbill: the model, a tool with a side effect, and the receiver of results.
// They never stop, they fail now and then, and they keep the records by which the drill judges.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { wireFor } from "../test/support/model-wire.ts";
import { identify, replyTo } from "./workload.ts";

const MODEL_FAILS = 0.06;
const RECEIVER_FAILS = 0.12;

const marksIn = (value) => JSON.stringify(value).match(/mark-\d+/g) ?? [];

export async function startWorld(chance) {
  const records = { calls: [], writes: [], posts: [] };
  const holds = [];

  /** Gives the run's next call that fits, which gets no reply until it is released. */
  const hold = (run, fits) => new Promise((arrived) => holds.push({ run, fits, arrived }));

  async function think(made) {
    const at = holds.findIndex(({ run, fits }) => run === made.run && fits(made));
    if (at < 0) return sleep(100 + chance() * 700);
    await new Promise((release) => holds.splice(at, 1)[0].arrived({ ...made, release }));
  }

  async function model(body, request, response) {
    const wire = wireFor(request.url);
    const seen = wire.read(body);
    const earlier = body.messages.filter(({ role }) => role === "assistant");
    const made = {
      ...identify(seen),
      turn: earlier.length,
      mark: `mark-${records.calls.length}`,
      buildsOn: marksIn(earlier),
      server: request.headers["x-server"],
    };
    made.failed = chance() < MODEL_FAILS && !made.run.includes("staged");
    records.calls.push(made);
    await think(made);
    const status = made.failed ? [429, 500, 200][Math.floor(chance() * 3)] : 200;
    if (status !== 200) return response.writeHead(status).end("The drill says no.");
    const { calls = [], isResult, ...reply } = replyTo({ ...made, results: seen.results });
    const numbered = calls.map((each, at) => ({ ...each, id: `call_${made.turn}_${at}` }));
    const frames = [...wire.write({ ...reply, calls: numbered })];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end((made.failed ? frames.slice(0, 2) : frames).join(""));
    // What is served is billed, whether or not anyone is left to read it. A broken reply is billed for its input.
    made.tokens = reply.usage.input + (made.failed ? 0 : reply.usage.output);
    made.isResult = isResult && !made.failed;
  }

  /** As little of MCP as a client needs. The tool is not idempotent, so it must never get a call twice. */
  async function ledger({ id, method, params }, _, response) {
    if (id === undefined) return response.writeHead(202).end();
    if (method === "tools/call") {
      records.writes.push(params.arguments.mark);
      await sleep(chance() * 200);
    }
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "ledger", version: "1" } },
      "tools/list": { tools: [{ name: "write", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: "Written." }] },
    }[method];
    const outcome = result ? { result } : { error: { code: -32601, message: "No such method." } };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
  }

  function receiver({ type, data }, request, response) {
    const failed = chance() < RECEIVER_FAILS;
    // Half of its failures come after it has taken the message, which the sender cannot know.
    const taken = !failed || chance() < 0.5;
    records.posts.push({
      ...data,
      type,
      id: request.headers["webhook-id"],
      marks: marksIn(data.text),
      failed,
      taken,
    });
    if (failed && taken) return response.destroy();
    return response.writeHead(failed ? 503 : 200).end();
  }

  const handlers = { "/chat/completions": model, "/mcp": ledger, "/hook": receiver };
  const server = createServer(async (request, response) => {
    // A server that is killed leaves half a request.
    const body = await text(request).catch(() => "");
    if (request.method !== "POST" || !body) return response.writeHead(405).end();
    return handlers[request.url](JSON.parse(body), request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, records, hold };
}
