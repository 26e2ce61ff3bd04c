/** A page that waits longer than this is meant to be read first. */
const MAX_REDIRECT_SECONDS = 10;

export interface Refresh {
  url: string;
  isRedirect: boolean;
}

const withoutHash = ({ href }: URL) => href.split("#")[0];

/** Where a `Refresh` header or its meta tag leads, by HTML's "declarative refresh steps". A reload leads nowhere. */
export function parseRefresh(
  value: string | null | undefined,
  page: string,
  base = page,
): Refresh | undefined {
  const [, seconds, rest] =
    /^([\d.]+)(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.+)$/is.exec(value?.trim() ?? "") ?? [];
  if (!seconds || !rest) return undefined;
  const target = /^(["'])(.*?)(?:\1|$)/s.exec(rest)?.[2] ?? rest;
  if (!URL.canParse(target, base)) return undefined;
  const url = new URL(target, base);
  if (withoutHash(url) === withoutHash(new URL(page))) return undefined;
  return { url: url.href, isRedirect: Number.parseInt(`0${seconds}`, 10) <= MAX_REDIRECT_SECONDS };
}
