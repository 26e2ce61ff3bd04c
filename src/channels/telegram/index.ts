import { z } from "zod";
import type { InboundFile } from "../event.ts";
import { download } from "../http.ts";
import type { Call, ChannelPlatform, Sending } from "../platform.ts";
import { callTelegram, kindOf, Settings } from "./api.ts";
import { pull, receive } from "./events.ts";

const Me = z.object({ username: z.string() });
const Sent = z.object({ message_id: z.number() });

const identify = async (call: Call<Settings>) =>
  Me.parse(await callTelegram(call, "getMe")).username.toLowerCase();

async function post(sending: Sending<Settings>, method: string, content: object) {
  const { address, message } = sending;
  const reply_parameters = message.thread
    ? { message_id: Number(message.thread), allow_sending_without_reply: true }
    : undefined;
  const sent = await callTelegram(sending, method, { chat_id: address.to, ...content, reply_parameters });
  return Sent.safeParse(sent).data?.message_id.toString();
}

const Located = z.object({ file_path: z.string() });

async function fetchFile(call: Call<Settings>, { id }: InboundFile) {
  const { base_url, bot_token } = call.channel;
  const { file_path } = Located.parse(await callTelegram(call, "getFile", { file_id: id }));
  return download(`${base_url.replace(/\/+$/, "")}/file/bot${bot_token}/${file_path}`, {
    signal: call.signal,
  });
}

export const telegram: ChannelPlatform<typeof Settings> = {
  settings: Settings,
  to: z
    .string()
    .regex(/^(?:-?\d+|@\w+)$/, "This must be a chat's or user's number, or a public channel's @name."),
  send: (sending) =>
    post(sending, "sendMessage", {
      text: sending.text,
      parse_mode: sending.rich ? "HTML" : undefined,
      link_preview_options: { is_disabled: true },
    }),
  check: (call) => identify(call).then((name) => `Telegram accepts the token of @${name}.`),
  chat: {
    form: "telegram",
    kindOf,
    identify,
    receive,
    pull,
    sendFile: (sending, document) => post(sending, "sendDocument", { document }),
    fetchFile,
    probe: async (call, id) => void (await callTelegram(call, "getChat", { chat_id: id })),
  },
};
