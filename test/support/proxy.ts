import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";

/**
 * A proxy that serves `target`, which is set later, under `prefix` and tells it nothing. It takes the
 * prefix off unless it `keepsPrefix`. `strays` are the requests for the rest of its host.
 */
export async function startProxy({ prefix = "/bots", keepsPrefix = false } = {}) {
  const proxy = { strays: [] };
  const server = createServer((incoming, response) => {
    const { url, method, headers } = incoming;
    if (!`${url}/`.startsWith(`${prefix}/`)) {
      proxy.strays.push(url);
      return response.writeHead(404).end();
    }
    const path = keepsPrefix ? url : url.slice(prefix.length);
    const onward = request(proxy.target + path, { method, headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
    });
    pipeline(
      incoming,
      onward.on("error", () => response.destroy()),
      () => {},
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}${prefix}` });
}
