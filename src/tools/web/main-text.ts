import { Readability } from "@mozilla/readability";
import { type Element, isTag, isText, type ParentNode } from "domhandler";
// Its bundle loads in a third of the time.
import { parseHTML } from "linkedom/worker";
import { groupBy } from "../../lib/collections.ts";
import { all, bodyOf, htmlOf, matcher, named, parseHtml, prune, sizeOf, textOf, textsIn } from "./dom.ts";

const MIN_ARTICLE_SIZE = 200;
/** So much text in paragraphs side by side may be an article, whether or not the page says so. */
const PROSE_SIZE = 800;
/** Readability takes seconds and hundreds of megabytes for more, and no article is so large. */
const MAX_ARTICLE_ELEMENTS = 20_000;
/** So many like elements side by side are a list of records: services, teasers, rows. */
const MIN_RECORDS = 3;

const isMain = matcher("main, [role=main]");
const isTable = matcher("table:not(aside table)");
const isMenu = matcher(
  "nav, [role=navigation], [role=menubar], [role=search], [role=contentinfo], body > footer",
);
const isRecord = matcher("div[class], li, tr, dd, article, section");
const isLinkOrAside = matcher(
  "a, aside, footer, form, [role=complementary], [class*=comment i], [id*=comment i], [class*=footer i], [id*=footer i]",
);

const isArticleMeta = matcher('meta[property="og:type"][content="article" i], [itemprop~=articleBody]');
const isLinkedData = matcher('script[type="application/ld+json"]');

export const marksArticle = (element: Element) =>
  isArticleMeta(element) ||
  (isLinkedData(element) && /"@type" ?: ?\[? ?"\w*(?:Article|BlogPosting)"/.test(textOf(element)));

const isMostlyLinks = (element: Element) =>
  2 * sizeOf(element.name === "a" ? element : all(named("a"), element)) > sizeOf(element);

const hasOwnText = ({ children }: Element): boolean =>
  children.some((node) => (isTag(node) ? !isMenu(node) && hasOwnText(node) : textOf(node) !== ""));

function removeMenus(body: Element): void {
  const [main] = all(isMain, body);
  const aroundMain = new Set<ParentNode | null>();
  for (let node: ParentNode | null = main ?? null; node; node = node.parent) aroundMain.add(node);
  // A table of contents is all menu.
  if (!hasOwnText(body)) return;
  prune(body, (element) => isMenu(element) && !aroundMain.has(element));
  if (!main || sizeOf(main) === 0) return;
  // Other text outside <main> stays, since a banner may be what matters.
  prune(
    body,
    (element) =>
      element.parent !== main &&
      aroundMain.has(element.parent) &&
      !aroundMain.has(element) &&
      isMostlyLinks(element),
  );
}

const isProse = ({ children }: Element) =>
  sizeOf(children.filter((node) => isText(node) || (isTag(node) && node.name === "p"))) >= PROSE_SIZE;

/** The text of the page's records, which Readability takes for clutter. */
function recordsIn(parent: Element): string[][] {
  const children = parent.children.filter(isTag).filter((child) => !isLinkOrAside(child));
  const kinds = groupBy(
    children.filter(isRecord),
    ({ name, attribs }) => `${name} ${attribs.class?.trim().split(" ")[0]}`,
  );
  const records = new Set([...kinds.values()].filter(({ length }) => length >= MIN_RECORDS).flat());
  return children.flatMap((child) =>
    records.has(child) ? [textsIn(child, isLinkOrAside)] : recordsIn(child),
  );
}

const dataTablesIn = (root: Element) =>
  all(isTable, root).filter((table) => all(named("th"), table).length > 0).length;

/** Whether the page is an index, a status page or a table, of which the article is only one part. */
function losesContent(body: Element, article: Element, isMarked: boolean): boolean {
  if (sizeOf(article) < MIN_ARTICLE_SIZE || isMostlyLinks(article)) return true;
  if (dataTablesIn(article) < dataTablesIn(body)) return true;
  const kept = new Set(textsIn(article, () => false));
  const lost = recordsIn(body).filter((texts) => texts.some((text) => !kept.has(text)));
  if (lost.length < MIN_RECORDS) return false;
  // Some sites mark every page as an article.
  return (
    !isMarked ||
    Buffer.byteLength(
      lost
        .flat()
        .filter((text) => !kept.has(text))
        .join(" "),
    ) > sizeOf(article)
  );
}

/** The element that holds a page's main text: its article if it is one, and else its body less its menus. */
export function mainText(body: Element, isMarked: boolean): Element {
  removeMenus(body);
  const elements = [body, ...all(() => true, body)];
  if (elements.length > MAX_ARTICLE_ELEMENTS || !(isMarked || elements.some(isProse))) return body;
  const { document } = parseHTML(`<html><head></head>${htmlOf(body)}</html>`);
  const html = new Readability(document, { charThreshold: MIN_ARTICLE_SIZE }).parse()?.content;
  const article = bodyOf(parseHtml(html ?? ""));
  return losesContent(body, article, isMarked) ? body : article;
}
