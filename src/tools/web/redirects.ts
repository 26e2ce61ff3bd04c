import { type PlainRequest, type PlainResponse, sendRequest } from "../../lib/http/request.ts";
import { shorten } from "../../lib/text.ts";
import { READ_LIMITS } from "./content.ts";

/** As in browsers. */
const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/** How to ask for a URL. It is called afresh at each redirect, and may refuse it. */
export type OptionsFor = (url: URL) => PlainRequest;

/** GETs a URL, and gives what `read` makes of it. `read` may give a further URL to go on to. */
export async function follow<Result>(
  start: URL,
  optionsFor: OptionsFor,
  read: (response: PlainResponse, url: URL) => Promise<Result | URL>,
): Promise<Result> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!/^https?:$/.test(url.protocol))
      throw new Error(`It redirects to ${shorten(url.href, 200)}, and only http and https URLs can be read.`);
    const response = await sendRequest(url, { ...READ_LIMITS, ...optionsFor(url) });
    const location = REDIRECTS.includes(response.status) && response.header("location");
    if (location) response.body.destroy();
    const next = location ? locationOf(location, url) : await read(response, url);
    if (!(next instanceof URL)) return next;
    url = next;
  }
  throw new Error(`Gave up after ${MAX_REDIRECTS} redirects. The site may need cookies, or a sign-in.`);
}

function locationOf(header: string, base: URL): URL {
  // A header arrives as one character for each byte, and browsers send those same bytes on.
  const location = header.replace(
    /[\x80-\xff]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  if (!URL.canParse(location, base.href))
    throw new Error(`It redirects to "${shorten(header, 200)}", which is no URL.`);
  return new URL(location, base);
}
