import type { Asker } from "../../lib/offload/index.ts";
import { tooLargeToRead } from "./content.ts";
import type { Feed } from "./feed.ts";
import { visit } from "./page.ts";
import { parseFeed } from "./parsers.ts";
import type { OptionsFor } from "./redirects.ts";

/** The feed at an address. As in a feed reader, that may be a page which names its feed. */
export async function fetchFeed(address: string, asker: Asker, optionsFor: OptionsFor): Promise<Feed> {
  const first = await visit(new URL(address), asker, optionsFor, true);
  const { url, content } = first.page?.feed
    ? await visit(new URL(first.page.feed), asker, optionsFor, true)
    : first;
  if (content.kind === "feed" && content.cut) throw tooLargeToRead(content);
  const feed = content.kind === "feed" && (await parseFeed(content, url, asker, address));
  if (!feed) throw new Error(`It is ${content.type}, and no RSS, Atom or JSON Feed.`);
  return feed;
}
