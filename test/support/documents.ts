// Feeds, PDFs and pages, made as small as their formats allow.

export const rss = (items) => `<rss version="2.0"><channel><title>News</title>${items}</channel></rss>`;

/** Entry `number` was published that many minutes into 2027. */
export const rssItem = (name, number, text = "") =>
  `<item><title>${name} ${number}</title><link>https://example.com/${name}/${number}</link><pubDate>${new Date(Date.UTC(2027, 0, 1, 0, number)).toUTCString()}</pubDate><description><![CDATA[${text}]]></description></item>`;

const LATIN = "/Type/Font/Subtype/Type1/BaseFont/Helvetica";
const CHINESE =
  "/Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 0>>/FontDescriptor<</FontName/STSong-Light/Flags 6>>>>]";

function drawn(line) {
  const isLatin = Buffer.byteLength(line) === line.length;
  const hex = Buffer.from(line, "utf16le").swap16().toString("hex");
  return `${isLatin ? `/L 10 Tf (${line})` : `/C 10 Tf <${hex}>`} Tj 0 -12 Td`;
}

/** A PDF with these texts as its pages. Its fonts are not embedded. */
export function pdf(pages) {
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${3 + 2 * at} 0 R`).join(" ")}]/MediaBox[0 0 600 800]/Resources<</Font<</L<<${LATIN}>>/C<<${CHINESE}>>>>>>>>`,
    ...pages.flatMap((text, at) => {
      const stream = `BT 50 750 Td ${text.split("\n").map(drawn).join(" ")} ET`;
      return [
        `<</Type/Page/Parent 2 0 R/Contents ${4 + 2 * at} 0 R>>`,
        `<</Length ${stream.length}>>stream\n${stream}\nendstream`,
      ];
    }),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(
    `${file}${table}trailer<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF`,
  );
}

export const links = (count) =>
  Array.from(
    { length: count },
    (_, at) => `<li class="item"><a href="/menu/${at}">Section ${at}</a></li>`,
  ).join("");

export const PARAGRAPH =
  "The harbour board met on Tuesday, and after a long debate, it agreed to dredge the northern channel before the winter storms, at a cost that nobody had foreseen.";

/** A news page: a fifth each of script and menus, a tenth of teasers, and the rest its article. */
export function newsPage(size) {
  const fill = (share, unit) => unit.repeat(Math.ceil((size * share) / unit.length));
  return `<!doctype html><title>Harbour news</title><meta property="og:type" content="article">
<script>${fill(0.2, "track({id: 1});")}</script><nav><ul>${fill(0.2, links(1))}</ul></nav>
<article>${fill(0.5, `<p>${PARAGRAPH} See <a href="/minutes">the minutes</a>. ${PARAGRAPH}</p>\n`)}<p>That was the end.</p></article>
<aside class="sidebar">${fill(0.1, '<div class="teaser"><a href="/more">Elsewhere today</a></div>')}</aside>`;
}
