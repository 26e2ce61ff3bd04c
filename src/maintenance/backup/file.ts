import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { describeError, errorCode, invalid } from "../../lib/errors.ts";
import { BackupHeader, damagedBackup, END_OF_TABLE } from "./format.ts";

const MAX_HEADER_BYTES = 1024 * 1024;
const MAX_VAULT_BYTES = 1024;
// COPY doubles each backslash in data, so no row can look like this.
const TABLE_END = `\n${END_OF_TABLE}`;

async function* unzip(path: string): AsyncGenerator<Buffer> {
  try {
    yield* pipeline(createReadStream(path), createGunzip(), () => {});
  } catch (error) {
    if (errorCode(error)?.startsWith("Z_")) throw damagedBackup(describeError(error));
    throw invalid({
      code: "backup_unreadable",
      message: `Cannot read ${path} (${describeError(error)}).`,
      fix: "Check the path, and that you may read the file.",
    });
  }
}

function parseHeader(line: Buffer): BackupHeader {
  try {
    return BackupHeader.parse(JSON.parse(line.toString()));
  } catch {
    // The parser's own message may quote the line, which in a backup of 0.1.0 holds a key.
    throw damagedBackup("it does not begin as one that this version can read");
  }
}

export interface OpenedBackup {
  header: BackupHeader;
  /** The next table's rows, in pieces of a bounded size. */
  rows(): AsyncGenerator<Buffer>;
  /** Reads to the end, which is where the checksum is. */
  finish(): Promise<void>;
}

export async function openBackup(path: string): Promise<OpenedBackup> {
  const chunks = unzip(path);
  let bytes = Buffer.alloc(0);
  async function readMore(): Promise<void> {
    const { value } = await chunks.next();
    if (!value) throw damagedBackup("it ends early");
    bytes = Buffer.concat([bytes, value]);
  }

  while (!bytes.includes("\n")) {
    if (bytes.length > MAX_HEADER_BYTES) throw damagedBackup("its header is longer than 1 MiB");
    await readMore();
  }
  const header = parseHeader(bytes.subarray(0, bytes.indexOf("\n")));
  // From here on, `bytes` starts with the last byte that was given out: an empty table's end begins there.
  bytes = bytes.subarray(bytes.indexOf("\n"));

  async function* rows(): AsyncGenerator<Buffer> {
    for (;;) {
      const end = bytes.indexOf(TABLE_END);
      const last = end < 0 ? Math.max(bytes.length - TABLE_END.length, 0) : end;
      if (last > 0) yield bytes.subarray(1, last + 1);
      bytes = bytes.subarray(end < 0 ? last : end + END_OF_TABLE.length);
      if (end >= 0) return;
      await readMore();
    }
  }
  return {
    header,
    rows,
    finish: async () => {
      for await (const _ of chunks);
    },
  };
}

/** Reads a whole backup, which shows that it is undamaged, and gives its header and its data key as stored. */
export async function inspectBackup(path: string): Promise<{ header: BackupHeader; storedKey: string }> {
  const { header, rows, finish } = await openBackup(path);
  let vault = "";
  for (const { name } of header.tables)
    for await (const piece of rows()) if (name === "vault" && vault.length < MAX_VAULT_BYTES) vault += piece;
  await finish();
  const storedKey = /^1\t(\S+)\n$/.exec(vault)?.[1];
  if (!storedKey) throw damagedBackup("it has no data key");
  return { header, storedKey };
}
