// Peers that send without end, in a process of their own. The first part of a path names the flood.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { text } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { EVENTS, flood, floodResponse, frame, serveMcp } from "../../test/support/floods.ts";

const detail = { type: "reasoning.encrypted", data: "x".repeat(60_000) };
const FLOODS = {
  body: {},
  error: { status: 500 },
  "compressed-event": { type: EVENTS, head: "data: ", gzip: true },
  "empty-events": { type: EVENTS, piece: frame({}) },
  details: { type: EVENTS, piece: frame({ choices: [{ delta: { reasoning_details: [detail] } }] }) },
};

let begun = 0;
let isWatched = false;
const listen = (server) => once(server.listen(0, "127.0.0.1"), "listening").then(() => server.address().port);

const smtpPort = await listen(
  createTcpServer((socket) => {
    begun++;
    void flood(socket, { head: "220 hello\r\n", piece: "250-more\r\n" });
  }),
);

const http = createServer(async (request, response) => {
  const body = await text(request);
  const [, name] = request.url.split("/");
  const begin = () => {
    begun++;
    return floodResponse(response, FLOODS[name]);
  };
  if (name === "smtp") response.end(String(smtpPort));
  else if (name === "slack")
    response.end(JSON.stringify({ ok: true, user_id: "U1", ts: "1", url: `ws://127.0.0.1:${port}` }));
  else if (name === "begin") {
    [begun, isWatched] = [0, true];
    response.end();
    http.emit("begin");
  } else if (name === "end") {
    isWatched = false;
    response.end(String(begun));
  } else if (request.url.endsWith("/mcp")) serveMcp({ method: request.method, body }, response, begin);
  else void begin();
});

// The server connects as it starts, so this flood waits until it is being watched.
new WebSocketServer({ server: http }).on("connection", async (socket, request) => {
  socket.on("error", () => {});
  if (!isWatched) await once(http, "begin");
  begun++;
  const message = JSON.stringify({ type: "other", padding: "x".repeat(90) });
  // A whole frame: a text message, and its length.
  const piece = Buffer.concat([Buffer.from([0x81, message.length]), Buffer.from(message)]);
  void flood(request.socket, { piece });
});

const port = await listen(http);
console.error(`The peers are running at http://127.0.0.1:${port}`);
