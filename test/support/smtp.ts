import { buffer } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";

const refusal = (responseCode) => responseCode && Object.assign(new Error("Refused"), { responseCode });

/** `codes` are the replies to each message's data in turn; after them, it is accepted. */
export async function startSmtp({ codes = [], ...options }) {
  const mails = [];
  const server = new SMTPServer({
    ...options,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ password }, _, done) => done(password === "a-password" ? null : refusal(535), { user: "u" }),
    onRcptTo: ({ address }, _, done) => done(address.startsWith("gone") ? refusal(550) : null),
    async onData(stream, { secure, envelope }, done) {
      mails.push({
        ...(await PostalMime.parse(await buffer(stream))),
        secure,
        rcpt: envelope.rcptTo.map(({ address }) => address),
      });
      done(refusal(codes.shift()));
    },
  }).on("error", () => {});
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  const base_url = `${options.secure ? "smtps" : "smtp"}://127.0.0.1:${server.server.address().port}`;
  return {
    mails,
    channel: {
      platform: "email",
      base_url,
      from: "Bot <bot@example.com>",
      user: "u",
      password: "a-password",
    },
  };
}
