import { z } from "zod";
import { httpFetch } from "../../lib/http/fetch.ts";
import type { InboundFile } from "../event.ts";
import { download } from "../http.ts";
import { type Call, type ChannelPlatform, SendFailure, type Sending } from "../platform.ts";
import { callSlack, Settings } from "./api.ts";
import { pull, receive } from "./events.ts";

const kindOf = (id: string) => (/^[UW]/.test(id) ? "dm" : "group");
const identify = async (call: Call<Settings>) => String((await callSlack(call, "auth.test", {})).user_id);

const Conversation = z.object({ is_archived: z.boolean().optional(), is_member: z.boolean().optional() });

const Upload = z.object({ upload_url: z.string(), file_id: z.string() });
const Opened = z.object({ channel: z.object({ id: z.string() }) });

async function sendFile(sending: Sending<Settings>, file: File): Promise<undefined> {
  const { address, message, signal } = sending;
  // Unlike a message, a file cannot be addressed to a user's id.
  const channel_id =
    kindOf(address.to) === "dm"
      ? Opened.parse(await callSlack(sending, "conversations.open", { users: address.to })).channel.id
      : address.to;
  const wanted = new URLSearchParams({ filename: file.name, length: String(file.size) });
  const { upload_url, file_id } = Upload.parse(
    await callSlack(sending, "files.getUploadURLExternal", wanted),
  );
  const stored = await httpFetch(upload_url, { method: "POST", body: await file.arrayBuffer(), signal });
  await stored.body?.cancel();
  if (!stored.ok) throw new Error(`HTTP ${stored.status}`);
  const files = [{ id: file_id, title: file.name }];
  await callSlack(sending, "files.completeUploadExternal", {
    files,
    channel_id,
    thread_ts: message.thread ?? undefined,
  });
}

const FileInfo = z.object({ file: z.object({ url_private: z.string(), name: z.string().optional() }) });

/** An event from a shared channel has only the file's id, so its address is always asked for. */
async function fetchFile(call: Call<Settings>, { id }: InboundFile) {
  const { base_url, bot_token: token } = call.channel;
  const { file } = FileInfo.parse(await callSlack(call, "files.info", new URLSearchParams({ file: id })));
  const [url, api] = [new URL(file.url_private), new URL(base_url)];
  // A file that was shared from another service has that service's address, which must not get the token.
  const isSlacks =
    url.origin === api.origin ||
    (url.protocol === "https:" && /(?:^|\.)slack(?:-gov)?\.com$/.test(url.hostname));
  if (!isSlacks) throw new Error("It is kept outside Slack. Upload the file itself.");
  return { ...(await download(url.href, { token, signal: call.signal })), name: file.name };
}

export const slack: ChannelPlatform<typeof Settings> = {
  settings: Settings,
  to: z
    .string()
    .regex(/^[^\s#@]+$/, "This must be a channel's id (C…) or a user's (U…), since names change."),
  async send(sending) {
    const { ts } = await callSlack(sending, "chat.postMessage", {
      channel: sending.address.to,
      text: sending.text,
      mrkdwn: sending.rich,
      thread_ts: sending.message.thread ?? undefined,
      unfurl_links: false,
      unfurl_media: false,
    });
    return typeof ts === "string" ? ts : undefined;
  },
  check: (call) => identify(call).then(() => "Slack accepts the bot token."),
  chat: {
    form: "slack",
    kindOf,
    identify,
    receive,
    pull,
    sendFile,
    fetchFile,
    async probe(call, id) {
      // Slack's reading methods take a form, not JSON.
      if (kindOf(id) === "dm")
        return void (await callSlack(call, "users.info", new URLSearchParams({ user: id })));
      const { channel } = await callSlack(call, "conversations.info", new URLSearchParams({ channel: id }));
      const { is_archived, is_member } = Conversation.parse(channel);
      if (is_archived) throw new SendFailure("chat_gone", "The channel is archived.");
      if (is_member === false) throw new SendFailure("bot_removed", "The bot is not in the channel.");
    },
  },
};
