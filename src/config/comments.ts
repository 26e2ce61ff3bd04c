import { type Document, isPair, isScalar, type Scalar, visit } from "yaml";

const HASH_AND_TEXT = /^[ \t]*#+([^\s#])/;
const PROSE_KEY = /(?:description|prompt|name|subject|template|title|role|bio|output|content|duties|rules)$/;

/** Whether the writer may have meant the value to go on through the `#` that follows it. */
function mayRunOn({ value, source }: Scalar, key: string, afterHash: string): boolean {
  if (source === "" || PROSE_KEY.test(key)) return true;
  return typeof value === "string" && (/[^!-~]/.test(value) || /\d/.test(afterHash));
}

/**
 * The offset of the first `#text` that cuts unquoted prose short, as in `Summarise issue #42`. YAML
 * reads it as a comment. One that follows a number or a single word, or starts with `# `, is one.
 */
export function findAmbiguousComment(document: Document, text: string): number | undefined {
  let found: number | undefined;
  visit(document, {
    Scalar(position, node, ancestors) {
      if (position === "key" || node.type !== "PLAIN" || !node.range) return undefined;
      const [, end] = node.range;
      const [, afterHash] = HASH_AND_TEXT.exec(text.slice(end, end + 200)) ?? [];
      const parent = ancestors.findLast(isPair);
      const key = isScalar(parent?.key) ? String(parent.key.value) : "";
      if (!afterHash || !mayRunOn(node, key, afterHash)) return undefined;
      found = end;
      return visit.BREAK;
    },
  });
  return found;
}
