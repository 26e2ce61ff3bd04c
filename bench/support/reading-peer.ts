// A site of ordinary and odd documents, and a model that reads the one that its URL names.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { deflateSync } from "node:zlib";
import { ordinaryPage, repeated } from "../../test/support/awkward.ts";
import { newsPage, PARAGRAPH, pdf, rss, rssItem } from "../../test/support/documents.ts";
import { wireFor } from "../../test/support/model-wire.ts";

/** A page whose 200 MB of drawing commands are compressed. The reader has to find the objects for itself. */
function swellingPdf() {
  const stream = deflateSync(Buffer.alloc(200_000_000, "BT /L 9 Tf (a) Tj ET\n")).toString("latin1");
  const page = pdf(["a"])
    .toString("latin1")
    .replace(/startxref\n\d+/, "startxref\n0");
  const content = `<</Filter/FlateDecode/Length ${stream.length}>>stream\n${stream}\nendstream`;
  return Buffer.from(
    page.replace(/<<\/Length.*endstream/s, () => content),
    "latin1",
  );
}

const DOCUMENTS = {
  news: newsPage,
  catalogue: ordinaryPage,
  divs: (size) => repeated("<div>", size),
  spans: (size) => `<table>${repeated("<tr><td colspan=99 rowspan=99>a<td>b", size)}`,
  feed: (size) =>
    rss(Array.from({ length: size / 3400 }, (_, at) => rssItem("post", at, PARAGRAPH.repeat(20))).join("")),
  items: (size) => rss(repeated("<item><title>a</title></item>", size)),
  pdf: (pages) => pdf(Array(pages).fill(`${PARAGRAPH.slice(0, 90)}\n`.repeat(50))),
  swelling: swellingPdf,
};
const made = new Map();

const server = createServer(async (request, response) => {
  const [, name, size, rest] = request.url.split("/");
  const path = `/${name}/${size}`;
  if (!made.has(path)) made.set(path, Buffer.from(DOCUMENTS[name](Number(size))));
  if (!rest) return response.setHeader("content-type", "text/html").end(made.get(path));
  const wire = wireFor(request.url);
  const [result] = wire.read(await json(request)).results;
  const args = JSON.stringify({ url: `http://${request.headers.host}${path}` });
  const reply = result
    ? { text: result.slice(0, 200) }
    : { calls: [{ id: "call", name: "fetch_url", args }] };
  const frames = wire.write({ ...reply, usage: { input: 1, output: 1 } });
  response.setHeader("content-type", "text/event-stream").end([...frames].join(""));
});
server.listen(0, "127.0.0.1", () => console.error(`running at http://127.0.0.1:${server.address().port}`));
