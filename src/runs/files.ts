import { isUtf8 } from "node:buffer";
import { sql } from "kysely";
import { readBlob, renewBlobs, storeBlob } from "../blobs/store.ts";
import type { Core } from "../db/core.ts";
import { invalid, notFound } from "../lib/errors.ts";
import {
  type FileContent,
  idOf,
  idsMentionedIn,
  labelsOf,
  MAX_FILE_SIZE,
  mention,
  StoredFile,
} from "../lib/files.ts";
import { redact } from "../lib/redaction.ts";
import { suggest } from "../lib/text.ts";
import { fitMaterial } from "../loop/material.ts";
import type { RequestMessage } from "./schema.ts";
import type { Execution } from "./store.ts";

declare module "../db/database.ts" {
  interface Tables {
    run_files: StoredFile & { execution_id: string; workspace_id: string };
  }
}

type Owner = Pick<Execution, "id" | "workspace_id">;

const MAX_SIZE_A_RUN = 250_000_000;

export const IS_FILE_OF_RUN = sql`exists (
  select from run_files where workspace_id = blobs.workspace_id and sha256 = blobs.sha256)`;

const withoutSecrets = (bytes: Buffer) => (isUtf8(bytes) ? Buffer.from(redact(bytes.toString())) : bytes);

/** Providers refuse an image that is labelled as another format, so its signature decides. */
async function withRealType(file: FileContent): Promise<FileContent> {
  if (!/^image\/|\/octet-stream$/.test(labelsOf(file).content_type)) return file;
  const { essence } = (await import("whatwg-mimetype")).computedMIMEType(file.bytes);
  return /\/(?:png|jpeg|gif|webp|pdf)$/.test(essence) ? { ...file, contentType: essence } : file;
}

/** Stores a file's bytes. They go after two days unless a run takes the file. */
export async function storeFile(core: Core, workspaceId: string, file: FileContent): Promise<StoredFile> {
  const content = withoutSecrets(file.bytes);
  const labels = labelsOf(await withRealType(file));
  return { sha256: await storeBlob(core, workspaceId, content), ...labels, size: content.length };
}

async function addToRun(core: Core, { id, workspace_id }: Owner, files: readonly StoredFile[]) {
  if (files.length === 0) return;
  await core.db
    .insertInto("run_files")
    .values(files.map((file) => ({ execution_id: id, workspace_id, ...file })))
    .onConflict((same) => same.doNothing())
    .execute();
}

/** Files as a message of their own, if there are any. */
export const messageWith = (files: StoredFile[]): RequestMessage[] =>
  files.length > 0 ? [{ role: "user", content: files.map(mention).join("\n"), files }] : [];

/** Gives a run the files that people have sent with these messages. */
export async function takeSentFiles(core: Core, run: Owner, messages: readonly RequestMessage[] = []) {
  const files = messages.flatMap((message) => message.files ?? []);
  if (files.length === 0) return;
  const present = await renewBlobs(
    core,
    run.workspace_id,
    files.map(({ sha256 }) => sha256),
  );
  await addToRun(
    core,
    run,
    files.filter(({ sha256 }) => present.includes(sha256)),
  );
}

export const listFiles = (core: Core, executionId: string): Promise<StoredFile[]> =>
  core.db
    .selectFrom("run_files")
    .select(StoredFile.keyof().options)
    .where("execution_id", "=", executionId)
    .orderBy("name")
    .execute();

/** Keeps a file with a run, or says why not. Doing it again changes nothing. */
export async function keepFile(core: Core, run: Owner, file: FileContent): Promise<StoredFile | string> {
  if (file.bytes.length > MAX_FILE_SIZE) return `a file may have ${MAX_FILE_SIZE / 1e6} MB at most`;
  const used = (await listFiles(core, run.id)).reduce((sum, { size }) => sum + size, 0);
  if (used + file.bytes.length > MAX_SIZE_A_RUN)
    return `a run keeps ${MAX_SIZE_A_RUN / 1e6} MB of files at most`;
  const stored = await storeFile(core, run.workspace_id, file);
  await addToRun(core, run, [stored]);
  return stored;
}

/** One of a run's files, by its id or its name. */
export async function openFile(core: Core, run: Owner, wanted: string) {
  const files = await listFiles(core, run.id);
  const [file, ...namesakes] = files.filter((each) => [idOf(each), each.sha256, each.name].includes(wanted));
  if (file && namesakes.length > 0)
    throw invalid({
      code: "ambiguous_file",
      message: `Several files are named "${wanted}".`,
      fix: `Give one's id: ${[file, ...namesakes].map(idOf).join(", ")}.`,
    });
  const bytes = file && (await readBlob(core, run.workspace_id, file.sha256));
  if (file && bytes) return { ...file, bytes };
  throw notFound({
    code: "file_not_found",
    message: `This run has no file or stored result "${wanted}".`,
    fix:
      files.length > 0
        ? suggest(
            wanted,
            files.flatMap((each) => [each.name, idOf(each)]),
          )
        : undefined,
  });
}

/** A prompt brought within the limit, with the run's files that it mentions: a person's, or earlier tasks'. */
export async function fitWithFiles(core: Core, run: Owner, prompt: string) {
  const fitted = await fitMaterial(prompt, (file) => keepFile(core, run, file));
  const files = await filesMentionedIn(core, run.id, fitted.text);
  return { ...fitted, files: files.length > 0 ? files : undefined };
}

export async function filesMentionedIn(core: Core, executionId: string, text: string): Promise<StoredFile[]> {
  const ids = [...new Set(idsMentionedIn(text))];
  if (ids.length === 0) return [];
  const byId = new Map((await listFiles(core, executionId)).map((file) => [idOf(file), file]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}
