import { useEffect, useEffectEvent } from "react";
import { type Client, createClient, type Stream } from "watchbill/sdk";
import { refresh, signOutIfRefused } from "./queries.ts";
import { ROOT } from "./root.ts";
import { createStore, useStore } from "./store.ts";

const REOPEN_MS = 3000;

export const connected = createStore(true);

const visible = createStore(!document.hidden);
document.addEventListener("visibilitychange", () => visible.set(!document.hidden));

/** Each time that one of its streams connects, anything may have been missed. */
const streaming = createClient({
  url: ROOT,
  async fetch(url, init) {
    try {
      const response = await fetch(url, init);
      connected.set(response.status < 500);
      if (response.ok) void refresh("all");
      return response;
    } catch (error) {
      if (!init.signal?.aborted) connected.set(false);
      throw error;
    }
  },
});

/**
 * Follows a stream while `wanted`. A hidden tab lets go of it, since a browser has only six
 * connections to a host for all of its tabs.
 */
export function useStream<Event>(
  wanted: boolean,
  open: (client: Client) => Stream<Event>,
  hear: (event: Event) => void,
): void {
  const active = useStore(visible) && wanted;
  const openStream = useEffectEvent(open);
  const onEvent = useEffectEvent(hear);
  useEffect(() => {
    if (!active) return;
    let stream: Stream<Event>;
    let timer: number | undefined;
    async function follow() {
      stream = openStream(streaming);
      try {
        for await (const event of stream) onEvent(event);
      } catch (error) {
        // The SDK reconnects only a stream that has once been open.
        signOutIfRefused(error);
        timer = setTimeout(follow, REOPEN_MS);
      }
    }
    void follow();
    return () => {
      clearTimeout(timer);
      stream.close();
    };
  }, [active]);
}
