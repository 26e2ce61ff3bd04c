import { sql } from "kysely";
import mime from "mime/lite";
import { v7 as uuidv7 } from "uuid";
import { z } from "zod";
import type { Core, Tx } from "../db/core.ts";
import { invalid, notFound } from "../lib/errors.ts";
import { redact } from "../lib/redaction.ts";
import { parseInput } from "../lib/validation.ts";
import { type Tool, type ToolArguments, textResult, toModelSchema } from "../tools/tool.ts";
import type { Attachment } from "./schema.ts";
import type { Execution } from "./store.ts";

declare module "../db/database.ts" {
  interface Tables {
    attachments: {
      id: string;
      workspace_id: string;
      execution_id: string;
      title: string;
      description: string | null;
      content_type: string;
      content: Buffer;
    };
  }
}

const MAX_ATTACHMENTS = 20;

const Attaching = z.object({
  title: z
    .string()
    .min(1)
    .max(200)
    .refine((title) => !/[\p{C}/\\]|^\.+$/u.test(title), "Give a plain file name, with no folder.")
    .describe("The file's name, such as sales.csv. Using a name again replaces that file."),
  content: z.string().max(1_000_000),
  encoding: z.enum(["utf8", "base64"]).default("utf8"),
  content_type: z
    .string()
    .max(100)
    .refine((type) => /^[\w.+-]+\/[\w.+-]+$/.test(type), "Give a media type, such as text/csv.")
    .optional(),
  description: z.string().max(1000).optional(),
});

const ATTACHING_SCHEMA = toModelSchema(Attaching);

async function attach(
  tx: Tx,
  { id: execution_id, workspace_id }: Execution,
  args: ToolArguments,
): Promise<string> {
  const { title, content, encoding, content_type, description } = parseInput(Attaching, args);
  const others = (await listAttachments(tx, execution_id)).filter((each) => each.title !== title);
  if (others.length >= MAX_ATTACHMENTS)
    throw invalid({
      code: "too_many_files",
      message: `A run may attach ${MAX_ATTACHMENTS} files at most.`,
    });
  const file = {
    description: description ?? null,
    content_type:
      content_type ??
      mime.getType(title) ??
      (encoding === "utf8" ? "text/plain" : "application/octet-stream"),
    content: Buffer.from(encoding === "utf8" ? redact(content) : content, encoding),
  };
  await tx.db
    .insertInto("attachments")
    .values({ id: uuidv7(), workspace_id, execution_id, title, ...file })
    .onConflict((same) => same.columns(["execution_id", "title"]).doUpdateSet(file))
    .execute();
  return `Attached ${title} (${file.content.length} bytes).`;
}

export const attachFile = (execution: Execution): Tool<Tx> => ({
  name: "attach_file",
  optional: true,
  description: "Attaches a file to the run's result. Use it only when a file is asked for.",
  inputSchema: ATTACHING_SCHEMA,
  effect: "neither",
  scope: "run",
  call: (args, { commit }) => commit(async (tx) => textResult(await attach(tx, execution, args))),
});

/** Where the server is reached, or "" if WATCHBILL_URL does not say. */
export const publicUrl = ({ vault }: Core) => vault.variables().WATCHBILL_URL?.replace(/\/+$/, "") ?? "";

/** An execution's files, with URLs that need a token. */
export async function listAttachments(core: Core, executionId: string): Promise<Attachment[]> {
  const rows = await core.db
    .selectFrom("attachments")
    .select(["id", "title", "description", "content_type", sql<number>`length(content)`.as("size")])
    .where("execution_id", "=", executionId)
    .orderBy("id")
    .execute();
  return rows.map((row) => ({
    ...row,
    description: row.description ?? undefined,
    file: `${publicUrl(core)}/v1/attachments/${row.id}`,
  }));
}

export const noSuchAttachment = (id: string) =>
  notFound({ code: "attachment_not_found", message: `There is no attachment "${id}".` });

/** Whoever may see this execution may have the file. */
export async function executionOfAttachment(core: Core, id: string): Promise<string | undefined> {
  const file = await core.db
    .selectFrom("attachments")
    .select("execution_id")
    .where("id", "=", id)
    .executeTakeFirst();
  return file?.execution_id;
}

/** A file with its bytes, for a caller that has checked who asks. */
export async function readAttachment(core: Core, id: string) {
  const file = await core.db.selectFrom("attachments").selectAll().where("id", "=", id).executeTakeFirst();
  if (file) return file;
  throw noSuchAttachment(id);
}
