import { z } from "zod";
import { mayNameSecret } from "./redaction.ts";
import { own, type Path } from "./tree.ts";

const marks = z.registry<{ byName: boolean }>();

function marked<T extends z.ZodType>(schema: T, byName: boolean): T {
  // A copy, since the schema may also serve fields that are no secret.
  const copy = schema.clone();
  marks.add(copy, { byName });
  return copy;
}

/** A credential that is read from a file or pasted often ends in a newline, which is no part of it. */
function trimmedFirst<T extends z.ZodType>(schema: T): T {
  if (!(schema instanceof z.ZodString)) return schema;
  return schema.clone({ ...schema.def, checks: [z.trim(), ...(schema.def.checks ?? [])] });
}

/** Marks a field, with all the text inside it, as a credential. If it is text, it is trimmed. */
export const secret = <T extends z.ZodType>(schema: T) => marked(trimmedFirst(schema), false);

/** Marks a free-form map, such as a program's variables, in which only the names tell the credentials. */
export const secretByName = <T extends z.ZodType>(schema: T) => marked(schema, true);

export const hasSecretName = (path: Path) => path.some((key) => mayNameSecret(String(key)));

const PLAIN_HEADER = /^(?:accept|content-type|user-agent)|version$/i;

/** Whether the text at `path` is a credential that Watchbill sends, and that may therefore come back. */
export const isCredential = (schema: z.ZodType, path: Path) =>
  isSecretField(schema, path) && !(path.at(-2) === "headers" && PLAIN_HEADER.test(String(path.at(-1))));

/** Whether `schema` marks the text at `path` as a credential. */
export function isSecretField(schema: z.core.$ZodType | undefined, path: Path): boolean {
  if (!schema) return false;
  const mark = marks.get(schema);
  if (mark) return !mark.byName || hasSecretName(path);
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) return isSecretField(def.innerType, path);
  if (def.type === "pipe") return isSecretField(def.in, path) || isSecretField(def.out, path);
  if (def.type === "union") return def.options.some((option) => isSecretField(option, path));
  const [key, ...rest] = path;
  if (key === undefined) return false;
  if (def.type === "object") return isSecretField(own(def.shape, String(key)), rest);
  if (def.type === "array") return isSecretField(def.element, rest);
  return def.type === "record" && isSecretField(def.valueType, rest);
}
