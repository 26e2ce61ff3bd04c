import type { MarkedToken, Token, Tokens } from "marked";
import { lexMarkdown } from "./lexer.ts";
import { type Line, literalLines, type Span } from "./lines.ts";

type Style = Omit<Span, "text">;

// Other schemes can run code, or on Telegram mention a user.
const SAFE_LINK = /^(?:https?:\/\/|mailto:)[\x21-\x7e]{1,600}$/i;

/** The URL in the form that is safe to link to, if it has one. */
export function safeLink(url: string): string | undefined {
  const href = URL.canParse(url) ? new URL(url).href : "";
  return SAFE_LINK.test(href) ? href : undefined;
}

function linkSpans(token: Tokens.Link | Tokens.Image, style: Style): Span[] {
  // `<ann@example.com>` and bare URLs stay as they were written; platforms link those themselves.
  if (!/^!?\[/.test(token.raw)) return [{ ...style, text: token.raw }];
  const href = safeLink(token.href);
  if (!token.text.trim()) return [{ ...style, text: token.href }];
  const label = spansOf(token.tokens, href ? { ...style, href } : style);
  return href ? label : [...label, { ...style, text: ` (${token.href})` }];
}

function spansOf(tokens: Token[], style: Style = {}): Span[] {
  return (tokens as MarkedToken[]).flatMap((token): Span[] => {
    switch (token.type) {
      case "strong":
        return spansOf(token.tokens, { ...style, bold: true });
      case "em":
        return spansOf(token.tokens, { ...style, italic: true });
      case "del":
        // One tilde means "about" far more often than it strikes out.
        return token.raw.startsWith("~~")
          ? spansOf(token.tokens, { ...style, strike: true })
          : [{ ...style, text: "~" }, ...spansOf(token.tokens, style), { ...style, text: "~" }];
      case "codespan":
        return [{ ...style, code: true, text: token.text }];
      case "link":
      case "image":
        return linkSpans(token, style);
      case "br":
        return [{ text: "\n" }];
      case "escape":
        return [{ ...style, text: token.text }];
      default:
        return [{ ...style, text: token.raw }];
    }
  });
}

function breakLines(spans: Span[]): Line[] {
  const lines: Line[] = [{ spans: [] }];
  for (const span of spans) {
    for (const [at, text] of span.text.split("\n").entries()) {
      if (at > 0) lines.push({ spans: [] });
      if (text) lines.at(-1)?.spans.push({ ...span, text });
    }
  }
  return lines;
}

const indent = (lines: Line[], first: string, rest = first): Line[] =>
  lines.map((line, at) => (line.code ? line : { spans: [{ text: at ? rest : first }, ...line.spans] }));

const listLines = ({ items, ordered, start }: Tokens.List): Line[] =>
  items.flatMap((item, at) => {
    const marker = ordered ? `${Number(start) + at}. ` : "• ";
    const box = item.task ? (item.checked ? "☑ " : "☐ ") : "";
    const lines = item.tokens.flatMap(linesOf);
    return indent(lines[0] && !lines[0].code ? lines : [{ spans: [] }, ...lines], marker + box, "    ");
  });

const rowLine = (cells: Tokens.TableCell[], style: Style): Line => ({
  spans: cells.flatMap((cell, at) => [...(at ? [{ text: " | " }] : []), ...spansOf(cell.tokens, style)]),
});

function linesOf(given: Token): Line[] {
  const token = given as MarkedToken;
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return breakLines(spansOf(token.tokens, { bold: true }));
    case "paragraph":
    case "text":
      return breakLines(token.tokens ? spansOf(token.tokens) : [{ text: token.text }]);
    case "code":
      return literalLines(token.text).map((line) => ({ ...line, code: true }));
    case "blockquote":
      return indent(markdownLines(token.tokens), "│ ");
    case "list":
      return listLines(token);
    case "table":
      return [rowLine(token.header, { bold: true }), ...token.rows.map((row) => rowLine(row, {}))];
    case "hr":
      return literalLines("———");
    default:
      return literalLines(token.raw.trimEnd());
  }
}

export const markdownLines = (tokens: Token[]): Line[] =>
  tokens
    .map(linesOf)
    .filter((lines) => lines.length > 0)
    .flatMap((lines, at) => (at ? [{ spans: [] }, ...lines] : lines));

// The parser's time can grow with the square of a paragraph, and its stack with the nesting.
const MAX_MARKDOWN_LENGTH = 200_000;
const MAX_MARKERS_PER_PARAGRAPH = 2000;

/** The parsed text, or nothing if it is too unwieldy to be shown as anything but plain text. */
export function parseMarkdown(text: string): Token[] | undefined {
  const isDense = (paragraph: string) =>
    (paragraph.match(/[*_~[]+/g)?.length ?? 0) > MAX_MARKERS_PER_PARAGRAPH;
  if (text.length > MAX_MARKDOWN_LENGTH || text.split("\n\n").some(isDense)) return undefined;
  try {
    return lexMarkdown(text);
  } catch {
    return undefined;
  }
}
