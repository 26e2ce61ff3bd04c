// A model, a site and a Telegram that send awkward input. The first part of a model's URL chooses which.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ordinaryPage, repeated, trailingCommas, wideTable } from "../../test/support/awkward.ts";
import { wireFor } from "../../test/support/model-wire.ts";

const PAGES = { divs: repeated("<div>", 1_000_000), page: ordinaryPage(1_900_000) };

const visit = (path, at = 0) => ({ id: `call_${at}`, name: "site", args: JSON.stringify({ path }) });

function replyTo(input, { results }) {
  if (input === "table") return { text: wideTable(25_000) };
  if (input === "commas") return { text: trailingCommas(600_000) };
  if (input === "calls") return { calls: Array.from({ length: 30_000 }, (_, at) => visit("/", at)) };
  return results.length ? { text: results[0].slice(-200) } : { calls: [visit(`/${input}`)] };
}

const server = createServer(async (request, response) => {
  const [, first, second] = request.url.split("/");
  if (first === "site") return response.setHeader("content-type", "text/html").end(PAGES[second]);
  const body = await json(request);
  if (first === "telegram") return response.end('{"ok":true,"result":{"message_id":1,"username":"bot"}}');
  const wire = wireFor(request.url);
  const frames = wire.write({ ...replyTo(first, wire.read(body)), usage: { input: 1, output: 1 } });
  response.setHeader("content-type", "text/event-stream").end([...frames].join(""));
});
server.listen(0, "127.0.0.1", () => console.error(`running at http://127.0.0.1:${server.address().port}`));
