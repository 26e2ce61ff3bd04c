import { PDFiumLibrary } from "@hyzyla/pdfium";
import { describeError } from "../../lib/errors.ts";

const MAX_PAGES = 500;
const MAX_CHARS = 2_000_000;

/** The text of a PDF's pages, as far as the limits go, and how many pages it has. */
export async function readPdf(bytes: Buffer): Promise<{ pages: string[]; count: number }> {
  // A new one for each file, since WebAssembly never gives memory back.
  const library = await PDFiumLibrary.init();
  try {
    const document = await library.loadDocument(bytes);
    const count = document.getPageCount();
    const pages: string[] = [];
    for (let chars = 0; pages.length < Math.min(count, MAX_PAGES) && chars < MAX_CHARS; ) {
      // PDFium writes U+0002 or U+FFFE for a hyphen that ends a line.
      const text = document
        .getPage(pages.length)
        .getText()
        .replaceAll("\r\n", "\n")
        .replaceAll("\u0002", "-")
        .replaceAll("\ufffe", "-")
        .trim();
      pages.push(text);
      chars += text.length;
    }
    return { pages, count };
  } catch (error) {
    throw new Error(`The PDF cannot be read: ${describeError(error)}.`);
  } finally {
    library.destroy();
  }
}
