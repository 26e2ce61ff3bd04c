import type { Context, Hono } from "hono";
import type { Env } from "./routing.ts";

const HEADER = "x-forwarded-prefix";

/**
 * The path under which the caller reaches this server, such as `/bots`, or "". A proxy or the
 * console says so. It shapes only that caller's own answer, so a false one harms nobody else.
 */
export const prefixOf = (c: Context) =>
  /^((?:\/[\w.~%@+-]+)*)\/?$/.exec(c.req.header(HEADER) ?? "")?.[1] ?? "";

/** The path of a server's URL, with no slash at its end. */
export const pathOf = (url: string) => (URL.canParse(url) ? new URL(url).pathname.replace(/\/+$/, "") : "");

const firstPart = (path: string) => path.split("/")[1];

/** The app's `fetch`, which also answers under the path of `publicUrl`, for a proxy that passes that on. */
export function alsoUnder(publicUrl: string, app: Pick<Hono<Env>, "fetch" | "routes">): Hono<Env>["fetch"] {
  const prefix = pathOf(publicUrl);
  // With a prefix such as /robots, there is no telling whether the proxy has taken it off already.
  if (!prefix || app.routes.some(({ path }) => firstPart(path) === firstPart(prefix))) return app.fetch;
  return (request, env) => {
    const url = new URL(request.url);
    if (!`${url.pathname}/`.startsWith(`${prefix}/`)) return app.fetch(request, env);
    url.pathname = url.pathname.slice(prefix.length);
    const { method, body, signal } = request;
    const headers = new Headers(request.headers);
    headers.set(HEADER, prefix);
    return app.fetch(new Request(url, { method, headers, body, signal, duplex: "half" }), env);
  };
}
