import fc from "fast-check";
import { expect, test } from "vitest";
import { composeMail, composeParts } from "../../src/channels/text/compose.ts";
import { FORMS } from "../../src/channels/text/forms.ts";
import { splitLines } from "../../src/channels/text/split.ts";
import { repeated, wideTable } from "../support/awkward.ts";

const unescapeAngles = (text) =>
  text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

/** What each platform's reader sees, and what must never be in a message. */
const READERS = {
  lark: {
    rich: (written) =>
      JSON.parse(written)
        .zh_cn.content.flat()
        .map(({ text }) => text)
        .join(""),
    plain: (written) => JSON.parse(written).text,
    live: /<at|@_all/,
  },
  slack: {
    rich: (written) => unescapeAngles(written.replace(/<https:[^|]*\||>|^```$/gm, "")),
    plain: unescapeAngles,
    live: /<(?!https:)|&(?!amp;|lt;|gt;)/,
  },
  telegram: {
    rich: (written) => unescapeAngles(written.replace(/<(b|pre|a)(?: href="[^"]*")?>([^<]*)<\/\1>/g, "$2")),
    plain: (written) => written,
    live: /<(?!\/?(?:b|pre|a)\b)|&(?!amp;|lt;|gt;)/,
  },
};

const hostile = fc.constantFrom(
  "<!channel>",
  '<at user_id="all">',
  "@_all",
  "@ann",
  "&amp;",
  "<b>",
  "\\",
  '"',
  " ",
  "汉字",
  "👨‍👩‍👧",
  "🙂",
  "word",
);
const text = fc
  .tuple(fc.array(hostile, { maxLength: 8 }), fc.constantFrom(1, 1, 1, 40))
  .map(([pieces, times]) => pieces.join("").repeat(times));
const style = fc.constantFrom({}, { bold: true }, { href: "https://example.com/?a=1&b=2" });
const line = fc.oneof(
  fc.record({
    spans: fc.array(
      fc.tuple(text, style).map(([each, how]) => ({ text: each, ...how })),
      { maxLength: 3 },
    ),
  }),
  text.map((each) => ({ spans: [{ text: each }], code: true })),
);
const bare = (written) => written.replace(/[\s\u200b*]|\(https:[^)]*\)/g, "");

test.each(Object.keys(READERS))("on %s, splitting and escaping keep all text, within the limit", (name) => {
  const reader = READERS[name];
  const property = fc.property(
    fc.array(line, { maxLength: 12 }),
    fc.integer({ min: 200, max: 4000 }),
    (lines, limit) => {
      const form = { ...FORMS[name], limit };
      const parts = splitLines(form, lines);
      const all = lines.flatMap(({ spans }) => spans.map((span) => span.text)).join("");
      for (const kind of ["rich", "plain"]) {
        const written = parts.map(form[kind]);
        expect(bare(written.map(reader[kind]).join(""))).toBe(bare(all));
        for (const part of written) {
          expect(form.size?.(part) ?? part.length).toBeLessThanOrEqual(limit);
          expect(reader[kind](part).isWellFormed()).toBe(true);
          expect(reader[kind](part)).not.toMatch(/^\u200d|\u200d$/);
          if (kind === "rich") expect(part).not.toMatch(reader.live);
        }
      }
    },
  );
  fc.assert(property, { seed: 5, numRuns: 120 });
});

const onTelegram = (markdown) =>
  composeParts("telegram", { kind: "result", content: { text: markdown } }, {});

test("Markdown reads well, and no link or name in it becomes a mention", async () => {
  const markdown =
    "# Title\n\n2. `a<b`\n   - [x] done\n\n> ~5 or ~6\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n@ann [her](tg://user?id=1)";
  expect((await onTelegram(markdown))[0].rich).toBe(
    "<b>Title</b>\n\n2. <code>a&lt;b</code>\n    • ☑ done\n\n│ ~5 or ~6\n\n<b>a</b> | <b>b</b>\n1 | 2\n\n@\u200bann her (tg://user?id=1)",
  );
});

test("text that would swamp the parser still arrives", async () => {
  for (const swamp of ["*a ".repeat(30_000), `${">".repeat(20_000)} deep`]) {
    const parts = await onTelegram(swamp);
    expect(bare(parts.map(({ plain }) => plain).join(""))).toContain(bare(swamp).slice(-4));
  }
});

const result = (text) => ({ kind: "result", content: { text } });

test.each(Object.keys(READERS))(
  "on %s, a table of 1,200 columns and 10,000 short rows is sent plain",
  async (name) => {
    const parts = await composeParts(name, result(wideTable(25_000)), {});
    expect(parts.filter(({ rich }) => rich)).toEqual([]);
    expect(bare(parts.map(({ plain }) => READERS[name].plain(plain)).join(""))).toBe(bare(wideTable(25_000)));
  },
);

test("such a table is mailed as plain text", async () => {
  const text = wideTable(25_000);
  expect(await composeMail(result(text), text)).toEqual({ text });
});

test("text whose formatting passes a limit is sent plain, under numbers that formatted parts never have", async () => {
  const text = `${repeated("[a]\n\n", 2000)}[a]: https://example.com/${"a".repeat(100_000)}`;
  const parts = await composeParts("telegram", result(text), {});
  expect(bare(parts.map(({ plain }) => plain).join(""))).toBe(bare(text));
  expect(parts[0].number).toBe(1_000_000);
  // A send that began plain goes on so, even where formatting would now succeed.
  expect(await composeParts("telegram", result("**Hi**"), { from: 1_000_001 })).toEqual([
    { number: 1_000_000, plain: "**Hi**" },
  ]);
});
