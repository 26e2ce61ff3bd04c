import { type AnyNode, type Element, isTag, isText } from "domhandler";
import { textContent } from "domutils";
import { oneLine } from "../../lib/text.ts";
import { all, collapse, named } from "./dom.ts";
import { markdownLink, resolveLink } from "./links.ts";

// Turndown and html-to-text each parse the page again, and take several times as long as all the rest.

/** What may stand between two pieces of text. Where several meet, the widest is kept. */
const GAPS = ["", " ", "\n", "\n\n"];
const gapRound = (gap: number, names: string) => names.split(" ").map((name) => [name, gap] as const);
const GAP_ROUND = new Map([
  ...gapRound(1, "td th button label option img svg"),
  ...gapRound(2, "br div li tr dt dd caption figcaption summary details address center form legend"),
  ...gapRound(3, "p h1 h2 h3 h4 h5 h6 pre blockquote hr table ul ol dl figure"),
  ...gapRound(3, "main article section header footer aside nav"),
]);

const MAX_SPAN = 100;
const MAX_LIST_DEPTH = 10;

const childrenNamed = (parent: Element, ...names: string[]) =>
  parent.children.filter((child): child is Element => isTag(child) && names.includes(child.name));

const spanOf = (cell: Element, way: "colspan" | "rowspan") =>
  Math.min(Math.max(Number.parseInt(cell.attribs[way] ?? "", 10) || 1, 1), MAX_SPAN);

interface Place {
  base: string;
  listDepth: number;
}

/** Rows with each value under its own heading, however cells span. */
function gridOf(rows: Element[][], place: Place): string[][] {
  const grid = rows.map((): string[] => []);
  for (const [at, cells] of rows.entries()) {
    let column = 0;
    for (const cell of cells) {
      while (grid[at]?.[column] !== undefined) column++;
      const text = oneLine(write(cell.children, place)).replaceAll("|", "\\|");
      const width = spanOf(cell, "colspan");
      for (const spanned of grid.slice(at, at + spanOf(cell, "rowspan")))
        for (let step = 0; step < width; step++) spanned[column + step] = step === 0 ? text : "";
      column += width;
    }
  }
  return grid.filter((cells) => cells.some(Boolean));
}

function table(element: Element, place: Place): string | undefined {
  const rows = childrenNamed(element, "thead", "tbody", "tfoot")
    .flatMap((group) => childrenNamed(group, "tr"))
    .map((row) => childrenNamed(row, "td", "th"));
  const isLayout =
    rows.length < 2 ||
    rows.every(({ length }) => length < 2) ||
    all(named("table", "pre", "h1", "h2"), element).length > 0;
  if (isLayout) return undefined;
  const grid = gridOf(rows, place);
  const width = grid.reduce((most, { length }) => Math.max(most, length), 0);
  const [headings, ...rest] = grid;
  const lines = headings
    ? [Array.from({ length: width }, (_, at) => headings[at]), Array(width).fill("---"), ...rest]
    : [];
  const caption = write(childrenNamed(element, "caption"), place);
  return `${caption}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`.trim();
}

function list(element: Element, place: Place): string | undefined {
  if (place.listDepth >= MAX_LIST_DEPTH) return undefined;
  let number = Number.parseInt(element.attribs.start ?? "", 10) || 1;
  const items = element.children.flatMap((item) => {
    const text = write([item], { ...place, listDepth: place.listDepth + 1 });
    if (!text) return [];
    const mark = element.name === "ol" ? `${number++}. ` : "- ";
    return mark + text.replace(/\n+/g, `\n${" ".repeat(mark.length)}`);
  });
  return items.join("\n");
}

function link({ attribs: { href }, children }: Element, place: Place): string | undefined {
  const url = href?.startsWith("#") ? undefined : resolveLink(href, place.base);
  if (!url || !/^(?:https?|mailto):/.test(url)) return undefined;
  const text = write(children, place);
  // A link round a whole card cannot be written as one, so it follows the card.
  return /^#|\n/.test(text) ? `\n${text}\n<${url}>\n` : text && markdownLink(text, url);
}

const preformatted = (node: AnyNode): string =>
  !isTag(node) ? textContent(node) : node.name === "br" ? "\n" : node.children.map(preformatted).join("");

function codeBlock(element: Element): string {
  const code = preformatted(element).trimEnd();
  const fence = code.includes("```") ? "````" : "```";
  return code && `${fence}\n${code}\n${fence}`;
}

type Format = (element: Element, place: Place) => string | undefined;

const marked =
  (before: string, after = ""): Format =>
  ({ children }, place) => {
    const text = oneLine(write(children, place));
    return text && before + text + after;
  };

/** A status is often shown by nothing but an icon. */
const icon: Format = (element) => {
  const { attribs, name, children } = element;
  if (name !== "svg" && children.length > 0) return undefined;
  const title = name === "svg" ? textContent(childrenNamed(element, "title")) : attribs.title;
  const label =
    attribs["aria-hidden"] === "true" ? "" : oneLine(attribs.alt ?? attribs["aria-label"] ?? title ?? "");
  return label && ` ${label} `;
};

/** One that gives nothing leaves its element to be written as its children are. */
const FORMATS = new Map<string, Format>([
  ...[1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, marked(`${"#".repeat(level)} `)] as const),
  ...["img", "svg", "i", "span", "div"].map((name) => [name, icon] as const),
  ["a", link],
  ["ul", list],
  ["ol", list],
  ["table", table],
  ["pre", codeBlock],
  ["code", marked("`", "`")],
  ["del", marked("~~", "~~")],
  ["s", marked("~~", "~~")],
  ["sup", marked("^")],
  ["blockquote", ({ children }, place) => write(children, place).replace(/^(?=.)/gm, "> ")],
]);

const gapIn = (edge: string | undefined) => (edge === "\n" ? 2 : edge === " " ? 1 : 0);

/** The text so far, and the gap that the next piece must leave. */
interface Output {
  pieces: string[];
  gap: number;
}

function widen(output: Output, gap: number): void {
  output.gap = Math.max(output.gap, gap);
}

function put(output: Output, text: string): void {
  widen(output, gapIn(text[0]));
  const trimmed = text.trim();
  if (!trimmed) return;
  output.pieces.push(output.pieces.length > 0 ? GAPS[output.gap] + trimmed : trimmed);
  output.gap = gapIn(text.at(-1));
}

function visit(output: Output, node: AnyNode, place: Place): void {
  if (isText(node)) put(output, collapse(node.data));
  if (!isTag(node)) return;
  const round = GAP_ROUND.get(node.name) ?? 0;
  const text = FORMATS.get(node.name)?.(node, place);
  // A space just inside an element's marks belongs outside them.
  const inside = text && round === 0 ? textContent(node) : "";
  widen(output, node.name === "br" && output.gap === 2 ? 3 : round || Number(/^\s/.test(inside)));
  if (text === undefined) for (const child of node.children) visit(output, child, place);
  else put(output, text);
  widen(output, round || Number(/\s/.test(inside.slice(-1))));
}

function write(nodes: AnyNode[], place: Place): string {
  const output: Output = { pieces: [], gap: 0 };
  for (const node of nodes) visit(output, node, place);
  return output.pieces.join("");
}

/** HTML as Markdown for a model to read, so marks in the text itself are not escaped. */
export const toMarkdown = (root: Element, base: string) => write(root.children, { base, listDepth: 0 });
