import mime from "mime/lite";
import { z } from "zod";
import { head } from "./text.ts";

export const MAX_FILE_SIZE = 25_000_000;

/** An image or any other file, with its bytes. */
export interface FileContent {
  bytes: Buffer;
  contentType?: string;
  name?: string;
}

/** A file that is kept with a run. */
export const StoredFile = z
  .object({ sha256: z.string(), name: z.string(), content_type: z.string(), size: z.int() })
  .meta({ id: "StoredFile" });
export type StoredFile = z.infer<typeof StoredFile>;

export const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+$/;
const UNKNOWN_TYPE = "application/octet-stream";

/** A name and a type that are safe in a header, a prompt and a folder, whatever their sender wrote. */
export function labelsOf({ name = "", contentType = "" }: Omit<FileContent, "bytes">) {
  const plain = (name.split(/[/\\]/).at(-1) ?? "").replace(/[\p{C}\p{Zl}\p{Zp}]|^\.+$/gu, "").trim();
  const given = (contentType.split(";")[0] ?? "").trim().toLowerCase();
  const isUsable = given.length <= 100 && MEDIA_TYPE.test(given) && given !== UNKNOWN_TYPE;
  const content_type = isUsable ? given : (mime.getType(plain) ?? UNKNOWN_TYPE);
  return { name: head(plain, 200) || `file.${mime.getExtension(content_type) ?? "bin"}`, content_type };
}

/** What a model calls a file by: short enough to be typed without a slip. */
export const idOf = ({ sha256 }: Pick<StoredFile, "sha256">) => sha256.slice(0, 12);

/** What stands for a file in any text. */
export const mention = (file: StoredFile) =>
  `[file ${idOf(file)}: ${file.name}, ${file.content_type}, ${file.size} bytes]`;

export const idsMentionedIn = (text: string) =>
  [...text.matchAll(/\[file ([0-9a-f]{12}): /g)].map(([, id = ""]) => id);
