import type { Attachment } from "../../runs/schema.ts";
import type { Message } from "../platform.ts";
import { type Form, literalLines } from "./lines.ts";
import { splitLines } from "./split.ts";

/** One message. `plain` is sent if there is neither `rich` nor `attachment`, or the platform refuses that. */
export interface Part {
  plain: string;
  rich?: string;
  attachment?: Attachment;
}

const plainParts = (form: Form, text: string): Part[] =>
  splitLines(form, literalLines(text)).map((lines) => ({ plain: form.plain(lines) }));

/** The same message always gives the same parts, which is what lets a send resume at the next. */
export async function composeParts(
  form: Form,
  { kind, content }: Message,
  linkText: (attachment: Attachment) => string,
): Promise<Part[]> {
  if (kind !== "result") return plainParts(form, content.text);
  const { markdownLines } = await import("./markdown.ts");
  const rendered = splitLines(form, markdownLines(content.text)).map((lines) => ({
    rich: form.rich(lines),
    plain: form.plain(lines),
  }));
  const files = (content.attachments ?? []).map((attachment) => ({
    attachment,
    plain: form.plain(literalLines(linkText(attachment))),
  }));
  return [...(rendered.length > 0 ? rendered : plainParts(form, content.text)), ...files];
}
