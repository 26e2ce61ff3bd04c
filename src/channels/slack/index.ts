import { z } from "zod";
import { httpFetch } from "../../lib/http/fetch.ts";
import { type Call, type ChannelPlatform, SendFailure, type Sending } from "../platform.ts";
import { escapeAngles, type Form, mapBlocks, plainText, type Span, ZERO_WIDTH } from "../text/lines.ts";
import { callSlack, Settings } from "./api.ts";
import { pull, receive } from "./events.ts";

// mrkdwn has no escape for its markers, so one that could open a style is parted from what follows.
const inert = (text: string) =>
  escapeAngles(text).replace(/(?<![\p{L}\p{N}/])[*_~`](?=\S)/gu, `$&${ZERO_WIDTH}`);

function writeSpan({ text, href, bold, italic, strike, code }: Span): string {
  // A marker counts only where it touches the words that it styles.
  const words = text.trim();
  if (!words) return text;
  const marks = [bold && "*", italic && "_", strike && "~"].filter(Boolean);
  const asCode = code && !href && !words.includes("`");
  const body = asCode ? `\`${escapeAngles(words)}\`` : inert(words);
  const linked = href ? `<${escapeAngles(href).replaceAll("|", "%7C")}|${body}>` : body;
  return text.replace(words, () => marks.join("") + linked + marks.toReversed().join(""));
}

const isStyled = ({ bold, italic, strike, code }: Span) => bold || italic || strike || code;

/** A marker counts only at the edge of a word, and Chinese or Japanese has no spaces to make one. */
function needsEdge(before: Span | undefined, span: Span): boolean {
  const joinsWord = (character = "") => /[^\s!-/:-@[-`{-~]/.test(character);
  if (!before) return false;
  return Boolean(
    (isStyled(before) && joinsWord(span.text[0])) || (isStyled(span) && joinsWord(before.text.at(-1))),
  );
}

const writeSpans = (spans: Span[]) =>
  spans.map((span, at) => (needsEdge(spans[at - 1], span) ? ZERO_WIDTH : "") + writeSpan(span)).join("");

const writeCode = (code: string) =>
  `\`\`\`\n${escapeAngles(code).replace(/`(?=`)/g, `\`${ZERO_WIDTH}`)}\n\`\`\``;

const form: Form = {
  rich: (lines) => mapBlocks(lines, writeSpans, writeCode).join("\n"),
  plain: (lines) => escapeAngles(plainText(lines)),
  limit: 4000,
};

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
    form,
    kindOf,
    identify,
    receive,
    pull,
    sendFile,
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
