import type { Context } from "hono";
import type { Core } from "../../db/core.ts";
import { STOPPING } from "./sse.ts";

/** Runs a request that waits, with a signal that aborts when its caller leaves or the server stops. */
export async function whileWanted<T>(
  core: Core,
  c: Context,
  wait: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const unwanted = new AbortController();
  const abort = () => unwanted.abort();
  const { signal } = c.req.raw;
  const stopListening = core.signals.on(STOPPING, abort);
  signal.addEventListener("abort", abort);
  if (signal.aborted) abort();
  try {
    return await wait(unwanted.signal);
  } finally {
    stopListening();
    signal.removeEventListener("abort", abort);
  }
}
