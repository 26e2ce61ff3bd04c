import { invalid } from "../lib/errors.ts";
import { rememberSecret } from "../lib/redaction.ts";

export function checkBrokerUrl(url: string): URL {
  if (!/^amqps?:\/\//.test(url) || !URL.canParse(url)) {
    throw invalid({
      code: "bad_amqp_url",
      message: "AMQP_URL is not a broker's URL.",
      fix: "Write it as amqp://USER:PASSWORD@HOST:5672/VHOST, with special characters percent-encoded.",
    });
  }
  const address = new URL(url);
  rememberSecret(address.password);
  return address;
}
