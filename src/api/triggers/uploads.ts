import { z } from "zod";
import type { Actor } from "../../access/actor.ts";
import type { Core } from "../../db/core.ts";
import { MAX_FILE_SIZE } from "../../lib/files.ts";
import { getRobot, requireWriter } from "../../robots/definition/store.ts";
import { messageWith, storeFile } from "../../runs/files.ts";
import type { RequestMessage } from "../../runs/schema.ts";

export const MAX_UPLOADS = 20;

export const Upload = z
  .object({
    name: z.string().max(1000),
    content_type: z.string().max(200).optional().describe("The default goes by the name."),
    base64: z
      .string()
      .refine((text) => !/[^\w+/=\s-]/.test(text), "Give the file's bytes in base64, with no data: prefix.")
      .refine(
        (text) => Buffer.byteLength(text, "base64") <= MAX_FILE_SIZE,
        `A file may have ${MAX_FILE_SIZE / 1e6} MB at most.`,
      ),
  })
  .meta({ id: "Upload" });
export type Upload = z.infer<typeof Upload>;

/** Stores a person's files, and gives the message that hands them to a run. */
export async function storeUploads(core: Core, workspaceId: string, uploads: Upload[] = []) {
  const files = [];
  for (const { name, content_type: contentType, base64 } of uploads)
    files.push(
      await storeFile(core, workspaceId, { name, contentType, bytes: Buffer.from(base64, "base64") }),
    );
  return messageWith(files);
}

/** The same, once it is clear that the caller may start this robot. */
export async function storeUploadsFor(
  core: Core,
  actor: Actor,
  memberId: string,
  uploads: Upload[] = [],
): Promise<RequestMessage[]> {
  if (uploads.length > 0) requireWriter(actor, await getRobot(core, actor, memberId));
  return storeUploads(core, actor.workspaceId, uploads);
}
