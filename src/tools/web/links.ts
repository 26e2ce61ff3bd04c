/** A link as a full URL, if it is one. */
export const resolveLink = (href: string | undefined, base: string) =>
  (href && URL.parse(href, base)?.href) || undefined;

export const markdownLink = (text: string, url: string) =>
  `[${text}](${url.replaceAll("(", "%28").replaceAll(")", "%29")})`;
