import { decodeText } from "../../lib/encoding.ts";
import type { PlainResponse } from "../../lib/http/request.ts";
import type { Asker } from "../../lib/offload/index.ts";
import { paragraphs } from "../../lib/prose.ts";
import { head } from "../../lib/text.ts";
import { fileResult, resultText, type ToolResult, textResult } from "../tool.ts";
import { type Content, limitOf, MAX_TAGS, readContent, tooLargeToRead } from "./content.ts";
import type { Page } from "./html.ts";
import { parseFeed, parsePage, parsePdf } from "./parsers.ts";
import { follow, type OptionsFor } from "./redirects.ts";
import { parseRefresh } from "./refresh.ts";

const NEEDS_SCRIPTS = "The page needs JavaScript to show its content, and scripts are not run here.";
const NOT_DECODED =
  "[Some letters are shown as \ufffd: the site names no character encoding, or the wrong one.]";

/** `read` says how much was read, if that was not all. */
function textOf(
  content: Content,
  text: string,
  read: string | false = content.cut && `first ${limitOf(content)}`,
): ToolResult {
  // A cut may fall inside a letter.
  const isDamaged = text.slice(0, content.cut ? -1 : undefined).includes("\ufffd");
  return textResult(
    paragraphs(text, isDamaged && NOT_DECODED, read && `[cut: only the ${read} were read]`),
    !!read || undefined,
  );
}

function describePage(content: Content, { title, text, needsScripts, refresh, cut }: Page): ToolResult {
  const hasTitle = !title || text.startsWith(`# ${title}\n`);
  const notes = [
    needsScripts && `[${NEEDS_SCRIPTS}]`,
    refresh && `[The page later moves on to ${refresh.url}]`,
  ];
  return textOf(
    content,
    paragraphs(!hasTitle && `# ${title}`, text, ...notes),
    cut ? `first ${MAX_TAGS} tags` : undefined,
  );
}

function whyBlank(content: Content, { title, needsScripts }: Page): string {
  if (content.cut)
    return `The page is larger than ${limitOf(content)}, which is the limit, and has no text before that.`;
  return `${needsScripts ? NEEDS_SCRIPTS : "The page has no text."}${title && ` Its title is "${head(title, 300)}".`}`;
}

export async function describePdf(content: Content, asker: Asker): Promise<ToolResult> {
  const { pages, count } = await parsePdf(content, asker);
  if (!pages.some(Boolean)) throw new Error(`The PDF has no text, so it may be a scan. Pages: ${count}.`);
  const cut = pages.length < count && `[cut: only the first ${pages.length} pages were read]`;
  const texts = pages.map((text, at) => `## Page ${at + 1} of ${count}\n\n${text || "(no text)"}`);
  return textResult(paragraphs(...texts, cut), !!cut || undefined);
}

async function describeFeed(content: Content, url: URL, asker: Asker): Promise<ToolResult | undefined> {
  if (content.cut) throw tooLargeToRead(content);
  const feed = await parseFeed(content, url, asker);
  if (!feed) return undefined;
  const { title, entries, count } = feed;
  const texts = entries.map(({ text }) => text).join("\n\n");
  const text = paragraphs(title && `# ${title}`, `Entries in this feed: ${count}.`, texts);
  return textOf(content, text, entries.length < count && `latest ${entries.length} entries`);
}

/** All of a body, in the form in which a model can take it. */
async function describe(content: Content, url: URL, asker: Asker): Promise<ToolResult> {
  const { kind, bytes, type } = content;
  if (kind === "page") return describePage(content, await parsePage(content, url, asker, true));
  if (kind === "text" || kind === "feed") return textOf(content, decodeText(bytes, type));
  if (content.cut) throw tooLargeToRead(content);
  if (kind === "pdf") return describePdf(content, asker);
  return fileResult({ bytes, contentType: type, name: url.pathname });
}

/** All of an answer. XML stays as it is, since some APIs put their data in a feed. */
export const readableBody = async (response: PlainResponse, url: URL, asker: Asker) =>
  describe(await readContent(response), url, asker);

export async function refusal(response: PlainResponse, url: URL, asker: Asker): Promise<Error> {
  // The status is the cause, whether or not the body can be read.
  const said = await readableBody(response, url, asker).then(resultText, () => "");
  return new Error(`HTTP ${response.status}${said ? `: ${head(said, 2000)}` : "."}`);
}

/** What is at a URL once every redirect has been followed, those that a page asks for too. */
export const visit = (start: URL, asker: Asker, optionsFor: OptionsFor, whole?: boolean) =>
  follow<{ url: URL; content: Content; page?: Page }>(start, optionsFor, async (response, url) => {
    if (response.status >= 300) throw await refusal(response, url, asker);
    const content = await readContent(response);
    const page = content.kind === "page" ? await parsePage(content, url, asker, whole) : undefined;
    const refresh = parseRefresh(response.header("refresh"), url.href) ?? page?.refresh;
    const isEmpty = !content.cut && (page ? !page.text : content.bytes.length === 0);
    if (refresh && (refresh.isRedirect || isEmpty)) return new URL(refresh.url);
    if (content.bytes.length === 0) throw new Error(`HTTP ${response.status}, with an empty body.`);
    return { url, content, page };
  });

/** What a browser or a feed reader would show of a URL, or else an error that says why not. */
export async function browse(
  start: URL,
  asker: Asker,
  optionsFor: OptionsFor,
  whole?: boolean,
): Promise<ToolResult> {
  const { url, content, page } = await visit(start, asker, optionsFor, whole);
  if (page && !page.text) throw new Error(whyBlank(content, page));
  if (page) return describePage(content, page);
  if (content.kind === "file") throw new Error(`The content is ${content.type}, which cannot be read.`);
  const feed = content.kind === "feed" && !whole && (await describeFeed(content, url, asker));
  const result = feed || (await describe(content, url, asker));
  if (content.kind === "text" && !resultText(result).trim()) throw new Error("The body is blank.");
  return result;
}
