import { createClient, WatchbillError } from "watchbill/sdk";
import { locale } from "../text/locale.ts";
import { ROOT } from "./root.ts";

export const api = createClient({
  url: ROOT,
  // The server keeps its cookie to this path, away from whatever else the host serves.
  fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, "x-forwarded-prefix": ROOT } }),
  get locale() {
    return locale.get();
  },
});

export const hasStatus = (error: unknown, status: number) =>
  error instanceof WatchbillError && error.status === status;

/** The server has answered, and would answer the same again. Any other failure may pass. */
export const isRefusal = (error: unknown) =>
  error instanceof WatchbillError && error.status >= 400 && error.status < 500 && error.status !== 429;

/** Reads every page of a list under /api/service/v1. */
export async function allPages<T>(
  read: (page: { page: number; size: number }) => Promise<{ data: { content: T[]; last: boolean } }>,
): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; ; page++) {
    const { data } = await read({ page, size: 100 });
    all.push(...data.content);
    if (data.last) return all;
  }
}
