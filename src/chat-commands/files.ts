import type { InboundFile } from "../channels/event.ts";
import { callPlatform } from "../channels/platform.ts";
import type { Core } from "../db/core.ts";
import { describeError } from "../lib/errors.ts";
import { labelsOf } from "../lib/files.ts";
import { redact } from "../lib/redaction.ts";
import { messageWith, storeFile } from "../runs/files.ts";
import type { RequestMessage } from "../runs/schema.ts";
import { type Ask, Refused } from "./command.ts";

const MAX_FILES = 10;

/** A message's own files, or else those of the message that it answers. */
export async function filesOfferedBy(core: Core, { app, message, halted }: Ask): Promise<InboundFile[]> {
  const [answered] = message.repliesTo;
  const filesOf = app.platform.chat?.filesOf;
  if (message.files?.length || !answered || !filesOf) return message.files ?? [];
  // Most replies are to plain text, and they must work for an app that may not read other messages.
  return callPlatform(core, halted, (signal) =>
    filesOf({ core, channel: app.channel, signal }, answered),
  ).catch(() => []);
}

/** Fetches files from the platform for a run. Call it only for someone who may start that run. */
export async function fetchFiles(
  core: Core,
  { app, texts, halted }: Ask,
  workspaceId: string,
  files: InboundFile[],
): Promise<RequestMessage[]> {
  const { chat } = app.platform;
  if (!chat) return [];
  if (files.length > MAX_FILES) throw new Refused(texts.tooManyFiles(MAX_FILES));
  const stored = [];
  for (const file of files) {
    const fetched = await callPlatform(core, halted, (signal) =>
      chat.fetchFile({ core, channel: app.channel, signal }, file),
    ).catch((error: unknown) => {
      halted.throwIfAborted();
      throw new Refused(texts.fileNotFetched(labelsOf(file).name, redact(describeError(error))));
    });
    const { name = fetched.name, contentType = fetched.contentType } = file;
    stored.push(await storeFile(core, workspaceId, { bytes: fetched.bytes, name, contentType }));
  }
  return messageWith(stored);
}
