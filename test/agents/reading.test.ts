import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Definitions } from "../../src/agents/schema.ts";
import { describeError } from "../../src/lib/errors.ts";
import { callAlone, resultText } from "../../src/tools/tool.ts";
import { createToolbox } from "../../src/tools/toolbox.ts";
import { links, newsPage, PARAGRAPH, pdf, rss, rssItem } from "../support/documents.ts";
import { startHttp } from "../support/http.ts";

const catalog = Definitions.parse({ tools: { fetch_url: { allow_private: ["127.0.0.1", "localhost"] } } });
const HTML = "text/html";

/** What `fetch_url` makes of a site's root. Each path has `[body, content type, status, more headers]`. */
async function fetchFrom(paths, args = {}) {
  const site = await startHttp(({ url }, response) => {
    const [body, type, status = 200, headers] = paths[url] ?? ["Not found", "text/plain", 404];
    response.writeHead(status, { ...(type && { "content-type": type }), ...headers }).end(body);
  });
  const [tool] = await createToolbox().find(catalog, ["fetch_url"], ["127.0.0.1"]);
  return callAlone(tool, { url: site.url, ...args }, "key", new AbortController().signal).then(
    (result) => ({ ...result, text: resultText(result).replaceAll(site.url, "SITE") }),
    (error) => ({ text: `error: ${describeError(error)}` }),
  );
}
const read = async (...answer) => (await fetchFrom({ "/": answer })).text;

test("a page comes as Markdown, with its title, links, lists, code and tables", async () => {
  const page = `<TITLE>Notes</TITLE><BASE HREF="/docs/"><h2>Set<b>up</b></h2><script>evil()</script>
    <p>See<A HREF="v2_(new)"> v2 </A>or <code>x</code>.<br>10<sup>3</sup> <del>$5</del><p hidden>Unseen
    <ol><li>One<ul><li>Inner</ul><li>Two</ol><pre>if a:\n  b</pre>
    <table><tr><th>Region<th>Plan<th>Price<tr><td rowspan=2>EU<td>a|b<td>1<tr><td><td>2</table>`;
  expect(await read(page, HTML)).toBe(
    [
      "# Notes",
      "## Setup",
      "See [v2](SITE/docs/v2_%28new%29) or `x`.\n10^3 ~~$5~~",
      "1. One\n   - Inner\n2. Two",
      "```\nif a:\n  b\n```",
      "| Region | Plan | Price |\n| --- | --- | --- |\n| EU | a\\|b | 1 |\n| EU |  | 2 |",
    ].join("\n\n"),
  );
});

test.each(['role="navigation"', 'class="top"'])(
  "300 links in <div %s> give way to the main text",
  async (mark) => {
    expect(await read(`<div ${mark}>${links(300)}</div><main><p>Closed today.</main>`, HTML)).toBe(
      "Closed today.",
    );
  },
);

test("an article comes without what surrounds it, unless the whole page is asked for", async () => {
  const paths = { "/": [newsPage(5000), HTML] };
  const { text } = await fetchFrom(paths);
  expect(text).toMatch(/^# Harbour news\n\nThe harbour.*\[the minutes\]\(SITE\/minutes\).*the end\.$/s);
  expect(text).not.toMatch(/Section|Elsewhere/);
  expect((await fetchFrom(paths, { whole: true })).text).toMatch(/Section.*the end.*Elsewhere/s);
});

const NOTICE = `<div class="post">${`<p>${PARAGRAPH}</p>`.repeat(8)}</div>`;
const three = (make) => ["API", "Web", "Mail"].map(make).join("");

test.each([
  [
    "a status page",
    three((name) => `<div class="widget"><b>${name}</b><i title="Outage"></i></div>`),
    "Mail Outage",
  ],
  ["an index", three((name) => `<li><a href="/${name}">${name}</a> 3 hours ago`), "[Mail](SITE/Mail)"],
  ["a table", '<table class="sidebar"><tr><th>Day<th>Tide<tr><td>Mon<td>4.2</table>', "| Mon | 4.2 |"],
])("%s keeps its content beside a long notice", async (_, content, kept) => {
  const text = await read(`<div class="sidebar">${content}</div>${NOTICE}`, HTML);
  expect([text.includes(kept), text.includes(PARAGRAPH)]).toEqual([true, true]);
});

test.each([
  ['<div id="root"></div><noscript>Turn on JS.</noscript>', /^error: The page needs JavaScript/],
  ['<div id="app">Loading…</div><script src="a.js"></script>', /^Loading…\n\n\[The page needs JavaScript/],
  [`<div id="root"></div><noscript>${NOTICE}</noscript>`, /^The harbour board.*foreseen\.$/s],
  ['<frameset><frame src="/inner"></frameset>', /^Frame: <SITE\/inner>$/],
  ["<title>Soon</title>", /^error: The page has no text. Its title is "Soon"/],
  ["", /^error: HTTP 200, with an empty body/],
])("a page with little to show gives what there is, or the reason: %#", async (page, expected) => {
  expect(await read(page, HTML)).toMatch(expected);
});

const bytes = (text) => Buffer.from(text, "latin1");
const GBK = "\xd6\xd0\xce\xc4";

test.each([
  ["UTF-16 with a BOM", Buffer.from("\ufeff中文", "utf16le"), "text/plain"],
  ["a charset in the header", bytes(`<p>${GBK}`), "text/html; charset=GB2312"],
  ["a late meta tag", bytes(`<!--${" ".repeat(3000)}--><meta charset=gbk><p>${GBK}`), HTML],
  ["a meta tag and no content type", bytes(`<html><meta charset=gbk><p>${GBK}`), undefined],
  ["a page sent as bytes", "\ufeff<!doctype html><html><p>中文", "application/octet-stream"],
  ["text of an unknown type", "中文", "application/x-subrip"],
])("text is decoded from %s", async (_, body, type) => {
  expect(await read(body, type)).toBe("中文");
});

test("letters that cannot be decoded come with the cause", async () => {
  expect(await read(bytes("<p>caf\xe9 noir"), HTML)).toMatch(/^caf\ufffd noir\n\n.*no character encoding/);
});

test.each([
  ['{"title": "a  <b>", "items": []}', HTML],
  ["<html><p>Source", "text/plain"],
  ["BMW makes cars.", "text/plain"],
  ["<urlset><url>a</url></urlset>", "application/xml"],
])("%s stays as it is when sent as %s", async (body, type) => {
  expect(await read(body, type)).toBe(body);
});

test("all ten entries of 6 KB fit in one result, newest first", async () => {
  const items = Array.from({ length: 10 }, (_, at) => rssItem("Post", at, `<p>${"word ".repeat(1200)}</p>`));
  const text = await read(gzipSync(rss(items.join(""))), HTML, 200, { "content-encoding": "gzip" });
  expect(text.match(/(?<=\[Post )\d/g).join("")).toBe("9876543210");
  expect(text).toContain("### [Post 9](https://example.com/Post/9)\n2027-01-01T00:09:00Z\nword word");
  expect(text.length).toBeLessThan(catalog.tools.max_result_chars);
});

const DATE = "2027-01-02T03:04:05Z";

test.each([
  [
    "Atom",
    `<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Café &lt;T></title><link rel="self" href="/x"/><link href="/a"/><updated>${DATE}</updated><content type="html">&lt;p>R&amp;amp;D</content></entry></feed>`,
  ],
  [
    "RSS in Latin-1",
    bytes(
      `<?xml version="1.0" encoding="ISO-8859-1"?>${rss(`<item><title>Caf\xe9 &lt;T></title><link>/a</link><pubDate>Sat, 02 Jan 2027 03:04:05 GMT</pubDate><description>R&D</description></item>`)}`,
    ),
  ],
  [
    "RSS 1.0",
    `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>N</title></channel><item><title>Caf&eacute; &lt;T></title><link>/a</link><dc:date>${DATE}</dc:date><description>R&amp;D</description></item></rdf:RDF>`,
  ],
  [
    "JSON Feed",
    JSON.stringify({
      version: "https://jsonfeed.org/version/1.1",
      items: [{ id: 1, title: "Café <T>", url: "/a", date_published: DATE, content_text: "R&D" }],
    }),
  ],
])("%s gives each entry's title, link, date and text, whatever its content type", async (_, feed) => {
  expect(await read(feed, "text/plain")).toContain(`### [Café <T>](SITE/a)\n${DATE}\nR&D`);
});

test("a PDF comes by page, and one with no text or a broken one says so", async () => {
  expect(await read(pdf(["Tides\n服务正常", ""]), "application/octet-stream")).toBe(
    "## Page 1 of 2\n\nTides\n服务正常\n\n## Page 2 of 2\n\n(no text)",
  );
  expect(await read(pdf([""]), HTML)).toMatch(/^error: The PDF has no text/);
  expect(await read("%PDF-1.4 and no more", "application/pdf")).toMatch(
    /^error: The PDF cannot be read: .*corrupt/,
  );
  expect(await read("<html><p>Sign in", "application/pdf")).toBe("Sign in");
});

test("an image comes as itself, under its real type", async () => {
  const png = bytes("\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
  expect((await fetchFrom({ "/": [png, "text/plain"] })).parts).toMatchObject([
    { type: "file", bytes: png, contentType: "image/png" },
  ]);
});

const REDIRECTS = {
  ...Object.fromEntries(
    [301, 302, 303, 307, 308].map((status) => [status, (location) => ["", HTML, status, { location }]]),
  ),
  "Refresh header": (to) => ["Moved", "text/plain", 200, { refresh: `0; url=${to}` }],
  "meta refresh": (to) => [`<META HTTP-EQUIV=Refresh CONTENT="3;URL='${to}'"><p>Moved`, HTML],
  "slow refresh of a blank page": (to) => [
    `<noscript><meta http-equiv=refresh content="60, ${to}"></noscript>`,
    HTML,
  ],
};

test.each(Object.entries(REDIRECTS))("a redirect by %s is followed, to listed hosts only", async (_, to) => {
  expect((await fetchFrom({ "/": to("/new"), "/new": ["Here"] })).text).toBe("Here");
  const other = await startHttp();
  expect(await read(...to(other.url.replace("127.0.0.1", "localhost")))).toContain(
    "not among this agent's hosts",
  );
  expect(other.requests).toEqual([]);
});

test("a redirect may hold raw UTF-8, and one that leads nowhere says so", async () => {
  const raw = Buffer.from("/中").toString("latin1");
  expect((await fetchFrom({ "/": REDIRECTS[302](raw), "/%E4%B8%AD": ["Here"] })).text).toBe("Here");
  expect(await read(...REDIRECTS[302]("http://"))).toContain("which is no URL");
  expect(await read(...REDIRECTS["meta refresh"]("app://open"))).toContain("only http and https");
});

test("a page that reloads itself, or moves on much later, is read", async () => {
  expect(await read('<meta http-equiv=refresh content="5; url=/"><p>Up', HTML)).toBe("Up");
  expect(await read('<meta http-equiv=refresh content="900; url=/out"><p>Up', HTML)).toBe(
    "Up\n\n[The page later moves on to SITE/out]",
  );
});

test("past its limit, text is cut and marked, and a feed or a PDF is refused", async () => {
  const long = await fetchFrom({ "/": ["a".repeat(2_000_001), "text/plain"] });
  expect([long.partial, long.text.slice(-36)]).toEqual([true, "[cut: only the first 2 MB were read]"]);
  expect(await read(rss(" ".repeat(16_000_000)))).toBe(
    "error: The feed is larger than 16 MB, which is the limit.",
  );
  expect(await read("%PDF-".padEnd(25_000_001))).toBe(
    "error: The PDF is larger than 25 MB, which is the limit.",
  );
});
