import { type Asker, offload } from "../../lib/offload/index.ts";
import type { Content } from "./content.ts";

// Even small input goes to a worker, so that the server itself never loads these libraries.
const html = offload<typeof import("./html.ts")>(new URL("./html.ts", import.meta.url));
const feed = offload<typeof import("./feed.ts")>(new URL("./feed.ts", import.meta.url));
const pdf = offload<typeof import("./pdf.ts")>(new URL("./pdf.ts", import.meta.url));

export const parsePage = ({ bytes, type }: Content, url: URL, asker: Asker, whole?: boolean) =>
  html("readPage", [bytes, type, url.href, whole], { ...asker, what: "The page" });

export const parseFeed = ({ bytes, type }: Content, url: URL, asker: Asker, address?: string) =>
  feed("readFeed", [bytes, type, url.href, address], { ...asker, what: "The feed" });

export const parsePdf = ({ bytes }: Content, asker: Asker) =>
  pdf("readPdf", [bytes], { ...asker, what: "The PDF" });
