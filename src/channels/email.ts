import { z } from "zod";
import { errorCode } from "../lib/errors.ts";
import { openSocket } from "../lib/http/sockets.ts";
import { secret } from "../lib/secret-fields.ts";
import { oneLine, shorten } from "../lib/text.ts";
import { readAttachment } from "../runs/attachments.ts";
import { quote } from "./http.ts";
import {
  type Address,
  type Call,
  type ChannelPlatform,
  CommonSettings,
  type Message,
  SendFailure,
  type Sending,
} from "./platform.ts";
import { composeMail } from "./text/compose.ts";

const MAILBOX = /^[^\s@<>(),;:"\\]+@[^\s@<>(),;:"\\]+$/;
const isLoopback = (host: string) => /^(?:localhost|127(?:\.\d+){3}|::1)$/.test(host);

const Settings = CommonSettings.extend({
  platform: z.literal("email"),
  base_url: z.string().refine((url) => /^smtps?:\/\/[^@/]+\/?$/.test(url) && URL.canParse(url), {
    error: "Write this as smtp://HOST:587, or smtps://HOST:465. The login goes in user and password.",
  }),
  from: z.string().regex(/^[^\r\n]*@[^\r\n]*$/, "This must be a mailbox, such as bot@example.com."),
  user: z.string().optional(),
  password: secret(z.string()).optional(),
}).refine(({ user, password }) => user || !password, {
  path: ["user"],
  error: "A password is sent only with a user. Add the user, or remove the password.",
});

function classify(error: unknown): unknown {
  const {
    responseCode = 0,
    command = "",
    message = "",
  } = error as { responseCode?: number; command?: string; message?: string };
  if (responseCode < 500) return error;
  if (errorCode(error) === "EAUTH" || responseCode === 535 || responseCode === 530)
    return new SendFailure("credentials", quote(message));
  // A server that refuses the greeting or TLS has not judged this message.
  if (!/^(?:MAIL|RCPT|DATA)/.test(command)) return error;
  return new SendFailure(command.startsWith("RCPT") ? "user_unreachable" : "content", quote(message));
}

async function connect({ channel, signal }: Call<z.infer<typeof Settings>>) {
  const { createTransport } = await import("nodemailer");
  const url = new URL(channel.base_url);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const secure = url.protocol === "smtps:" || url.port === "465";
  const port = Number(url.port) || (secure ? 465 : 587);
  return createTransport({
    host,
    port,
    secure,
    // A password never crosses a network in the clear.
    requireTLS: Boolean(channel.password) && !isLoopback(host),
    auth: channel.user ? { user: channel.user, pass: channel.password ?? "" } : undefined,
    // Nodemailer takes no abort signal, and its own limits are on silence alone, which a trickle passes.
    getSocket: (_, done) =>
      void openSocket(host, port, signal).then((connection) => done(null, { connection }), done),
    connectionTimeout: 10_000,
    greetingTimeout: 10_000,
    socketTimeout: 25_000,
    disableFileAccess: true,
    disableUrlAccess: true,
  });
}

/** The result inside a target's template. One with no place for it, such as a template's name, would lose it. */
function fillTemplate({ robot, summary, text: body }: Message["content"], template = ""): string {
  const values = { robot, summary, body };
  if (!/\{\{\s*body\s*\}\}/.test(template)) return body;
  return template.replace(
    /\{\{\s*(robot|summary|body)\s*\}\}/g,
    (_, name: keyof typeof values) => values[name],
  );
}

async function bodyOf({ core, message }: Sending<unknown>, template: string | undefined) {
  const { kind, content } = message;
  if (kind !== "result") return { text: content.text };
  const files = await Promise.all((content.attachments ?? []).map(({ id }) => readAttachment(core, id)));
  return {
    ...(await composeMail(message, fillTemplate(content, template))),
    attachments: files.map((file) => ({
      filename: file.title,
      content: file.content,
      contentType: file.content_type,
    })),
  };
}

export const email: ChannelPlatform<typeof Settings, Address & { subject?: string; template?: string }> = {
  settings: Settings,
  to: z.string().regex(MAILBOX, "This must be one mailbox, such as ann@example.com."),
  async send(sending) {
    const { channel, address, message, key } = sending;
    const { robot, summary } = message.content;
    const subject = (message.kind === "result" && address.subject) || `${robot}: ${summary}`;
    const mail = {
      from: channel.from,
      to: { name: "", address: address.to },
      subject: shorten(oneLine(subject), 200),
      messageId: `<${key}@${/@([\w.-]+)>?\s*$/.exec(channel.from)?.[1] ?? "watchbill.invalid"}>`,
      headers: { "Auto-Submitted": "auto-generated" },
      ...(await bodyOf(sending, address.template)),
    };
    // Formatting may have outlasted this attempt, and the next would send the mail again.
    sending.signal.throwIfAborted();
    await (await connect(sending)).sendMail(mail).catch((error: unknown) => Promise.reject(classify(error)));
    return undefined;
  },
  async check(call) {
    await (await connect(call)).verify().catch((error: unknown) => Promise.reject(classify(error)));
    return call.channel.user ? "The mail server accepts the login." : "The mail server answers.";
  },
};
