import { isUtf8 } from "node:buffer";
import { decodeBuffer } from "encoding-sniffer";

const BOM_SIZE = 3;
/** Browsers heed a `<meta charset>` that comes after the first 1,024 bytes too. */
const HEAD_SIZE = 100_000;

/** Bytes as text, by the WHATWG's rules. JSON is UTF-8, and only markup can name its own encoding. */
export const decodeText = (bytes: Buffer, contentType = ""): string =>
  decodeBuffer(bytes, {
    transportLayerEncodingLabel: /^(?![^;]*json).*;\s*charset=["']?([\w:.-]+)/i.exec(contentType)?.[1],
    maxBytes: /^[^;]*html/i.test(contentType)
      ? HEAD_SIZE
      : /^[^;]*xml/i.test(contentType)
        ? undefined
        : BOM_SIZE,
    defaultEncoding: "utf-8",
  });

/** The text of a file that a person saved. One in another encoding is refused, since letters would be lost. */
export function decodeFile(bytes: Buffer): string {
  const text = decodeText(bytes);
  const damage = text.search(isUtf8(bytes) ? /\0/ : /[\0\ufffd]/);
  if (damage < 0) return text;
  const line = text.slice(0, damage).split("\n").length;
  throw new Error(`line ${line} is not valid UTF-8; save the file as UTF-8`);
}
