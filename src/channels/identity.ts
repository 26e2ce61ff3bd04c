import type { Core } from "../db/core.ts";
import { callPlatform } from "./platform.ts";
import type { App } from "./store.ts";

const known = new Map<string, string>();

/** The bot's own id as mentions give it, or nothing while the platform will not say. */
export async function botIdOf(core: Core, { name, channel, platform }: App, halted: AbortSignal) {
  const { chat } = platform;
  const key = JSON.stringify(channel);
  if (known.has(key) || !chat) return known.get(key);
  try {
    known.set(key, await callPlatform(core, halted, (signal) => chat.identify({ core, channel, signal })));
  } catch (err) {
    core.log.warn({ err, channel: name }, "The platform did not say who the bot is.");
  }
  return known.get(key);
}
