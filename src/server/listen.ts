import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { describeError, errorCode, invalid } from "../lib/errors.ts";
import { createBurstGate } from "./bursts.ts";

type Handler = Parameters<typeof getRequestListener>[0];

/** How long requests in hand get to finish when the server stops. */
const CLOSE_GRACE_MS = 2000;

const starting: Handler = () =>
  Response.json(
    { error: "server_error", error_description: "The server is starting. Try again in a moment." },
    { status: 503 },
  );

function cannotListen(error: unknown, host: string, port: number) {
  return errorCode(error) === "EADDRINUSE"
    ? invalid({
        code: "port_taken",
        message: `Port ${port} is already in use on ${host}.`,
        fix: "Stop what is using it, or choose another with --port.",
      })
    : invalid({
        code: "cannot_listen",
        message: `Cannot listen on ${host}:${port} (${describeError(error)}).`,
        fix: "Choose another --host or --port.",
      });
}

/** Connections that wait to be accepted. Past Node's 511, a burst of senders would have some reset. */
const BACKLOG = 4096;
/** Longer than the 60 s for which proxies keep an idle connection, or a request can meet one as it closes. */
const KEEP_ALIVE_MS = 75_000;

/** Takes the port at once, so that a taken one fails before anything starts. It answers 503 until `serve`. */
export async function listen(host: string, port: number) {
  let handler = starting;
  const gate = createBurstGate();
  const answer: Handler = (request, env) => {
    const wait = request.url.includes("/healthz") ? undefined : gate.pass();
    return wait ? wait.then(() => handler(request, env)) : handler(request, env);
  };
  const server = createServer(
    { keepAliveTimeout: KEEP_ALIVE_MS },
    getRequestListener(answer, { overrideGlobalObjects: false }),
  ).on("connection", gate.accepted);
  await new Promise<void>((resolve, reject) => {
    server
      .once("error", (error) => reject(cannotListen(error, host, port)))
      .listen({ port, host, backlog: BACKLOG }, resolve);
  });
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return {
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${(server.address() as AddressInfo).port}`,
    serve(next: Handler) {
      handler = next;
    },
    async close() {
      const force = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(force);
    },
  };
}
