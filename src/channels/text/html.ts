import { Marked, type Token } from "marked";
import { anchor, escapeAngles } from "./lines.ts";
import { safeLink } from "./markdown.ts";

const link = (url: string, label: string) => {
  const href = safeLink(url);
  return href ? anchor(href, label) : `${label} (${escapeAngles(url)})`;
};

const writer = new Marked({
  breaks: true,
  renderer: {
    html: ({ text }) => escapeAngles(text),
    // The parser marks what follows a raw tag such as <pre> as already escaped, which it is not.
    text: (token) => ("escaped" in token && token.escaped ? escapeAngles(token.text) : false),
    // A remote image would tell its host when the mail is read.
    image: ({ href, text }) => link(href, escapeAngles(text || href)),
    link({ href, tokens }) {
      return link(href, this.parser.parseInline(tokens));
    },
  },
});

/** Markdown as HTML that runs nothing and loads nothing. */
export const markdownHtml = (tokens: Token[]): string => writer.parser(tokens);
