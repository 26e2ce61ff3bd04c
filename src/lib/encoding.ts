import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";

/** Decodes UTF-8 or UTF-16, with or without a byte order mark. Throws on anything else. */
export function decodeText(bytes: Uint8Array): string {
  const encoding = getBOMEncoding(bytes) ?? unmarkedEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lossy = new TextDecoder(encoding).decode(bytes);
    const line = lossy.slice(0, lossy.indexOf("\ufffd")).split("\n").length;
    throw new Error(`line ${line} is not valid ${encoding.toUpperCase()}; save the file as UTF-8`);
  }
}

/** As YAML and JSON define it: the ASCII character that opens a file gives UTF-16 away by its zero byte. */
function unmarkedEncoding([first, second]: Uint8Array): string {
  if (second === 0) return "utf-16le";
  return first === 0 ? "utf-16be" : "utf-8";
}
