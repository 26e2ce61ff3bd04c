// Peers that send without end, for the tests and for the benchmark. Every flood is bounded all the same.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";

const MAX_FLOOD_SIZE = 400_000_000;
const MAX_FLOOD_MS = 30_000;
const CHUNK_SIZE = 65_536;

export const frame = (value) => `data: ${JSON.stringify(value)}\n\n`;

/** Writes `head` and then `piece` again and again, as fast as it is read. Gives whether the reader hung up first. */
export async function flood(
  to,
  { head = "", piece = "x", gzip = false, maxBytes = MAX_FLOOD_SIZE, maxMs = MAX_FLOOD_MS } = {},
) {
  const chunk = Buffer.alloc(piece.length * Math.ceil(CHUNK_SIZE / piece.length), piece);
  const endsAt = Date.now() + maxMs;
  function* chunks() {
    yield Buffer.from(head);
    for (let sent = 0; sent < maxBytes && Date.now() < endsAt; sent += chunk.length) yield chunk;
  }
  const source = Readable.from(chunks(), { objectMode: false });
  return pipeline([source, ...(gzip ? [createGzip({ level: 1 })] : []), to]).then(
    () => false,
    () => true,
  );
}

export const EVENTS = "text/event-stream";

export function floodResponse(response, { status = 200, type = "application/json", ...what } = {}) {
  response.writeHead(status, { "content-type": type, ...(what.gzip && { "content-encoding": "gzip" }) });
  return flood(response, what);
}

/** The answer of an MCP server with the one tool `look` to a message, unless that is a call. */
export function mcpAnswer({ id, method, params }) {
  const results = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "flood", version: "1" },
    },
    "tools/list": { tools: [{ name: "look", inputSchema: { type: "object" } }] },
  };
  return results[method] && JSON.stringify({ jsonrpc: "2.0", id, result: results[method] });
}

/** Serves that MCP server over HTTP. `onCall` answers the calls. */
export function serveMcp({ method, body }, response, onCall) {
  if (method !== "POST") return void response.writeHead(405).end();
  const message = JSON.parse(body);
  if (message.method === "tools/call") return void onCall(response);
  const answer = mcpAnswer(message);
  response.writeHead(answer ? 200 : 202, { "content-type": "application/json" }).end(answer);
}

/** Settings for that MCP server over stdio. It meets a call with `times` of `piece`, and then says "all quiet". */
export function floodingMcpProgram(piece, times) {
  const program = `
    const [piece, times] = [${JSON.stringify(piece)}, ${times}];
    const perWrite = Math.min(times, Math.ceil(${CHUNK_SIZE} / piece.length));
    const write = (text) => new Promise((resolve) => process.stdout.write(text, resolve));
    const mcpAnswer = ${mcpAnswer};
    setTimeout(process.exit, ${MAX_FLOOD_MS});
    const lines = require("node:readline").createInterface({ input: process.stdin });
    lines.on("line", async (line) => {
      const message = JSON.parse(line);
      if (message.method !== "tools/call") return mcpAnswer(message) && write(mcpAnswer(message) + "\\n");
      lines.pause();
      for (let sent = 0; sent < times; sent += perWrite) await write(piece.repeat(perWrite));
      const result = { content: [{ type: "text", text: "all quiet" }] };
      await write("\\n" + JSON.stringify({ jsonrpc: "2.0", id: message.id, result }) + "\\n");
      lines.resume();
    });`;
  return { command: process.execPath, args: ["--max-old-space-size=128", "-e", program] };
}
