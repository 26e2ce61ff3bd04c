import { z } from "zod";
import type { Call, ChannelPlatform, Sending } from "../platform.ts";
import {
  anchor,
  escapeAngles,
  type Form,
  mapBlocks,
  plainText,
  type Span,
  ZERO_WIDTH,
} from "../text/lines.ts";
import { callTelegram, kindOf, Settings } from "./api.ts";
import { pull, receive } from "./events.ts";

const unmention = (text: string) => text.replace(/(?<![\w/])@(?=\w|$)/g, `@${ZERO_WIDTH}`);

function writeSpan({ text, href, bold, italic, strike, code }: Span): string {
  // Telegram nests code in nothing else, and looks for no mentions in it.
  if (code && !href) return `<code>${escapeAngles(text)}</code>`;
  const tags = [bold && "b", italic && "i", strike && "s"].filter(Boolean);
  const styled = tags.reduce<string>(
    (inner, tag) => `<${tag}>${inner}</${tag}>`,
    escapeAngles(unmention(text)),
  );
  return href ? anchor(href, styled) : styled;
}

const writeCode = (code: string) => `<pre>${escapeAngles(code)}</pre>`;

const form: Form = {
  rich: (lines) => mapBlocks(lines, (spans) => spans.map(writeSpan).join(""), writeCode).join("\n"),
  plain: (lines) => lines.map((line) => unmention(plainText([line]))).join("\n"),
  limit: 4000,
};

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
    form,
    kindOf,
    identify,
    receive,
    pull,
    sendFile: (sending, document) => post(sending, "sendDocument", { document }),
    probe: async (call, id) => void (await callTelegram(call, "getChat", { chat_id: id })),
  },
};
