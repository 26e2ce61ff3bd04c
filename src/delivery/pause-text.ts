import type { PauseReason } from "../channels/schema.ts";
import type { Locale } from "../lib/locale.ts";
import type { PauseNotice } from "./schema.ts";
import type { Subscription } from "./tables.ts";

export const PAUSE_PHRASES: Record<PauseReason, Record<Locale, string>> = {
  bot_removed: { en: "the bot is no longer in the chat", zh: "机器人已不在该会话中" },
  chat_gone: { en: "the destination no longer exists", zh: "目标会话已不存在" },
  owner_left: { en: "its owner has left the chat", zh: "订阅者已退出该群" },
  user_unreachable: { en: "the recipient cannot be reached", zh: "无法联系到接收人" },
  forbidden: { en: "the bot may not send there", zh: "机器人无权在该会话发送消息" },
  credentials: { en: "the credentials were refused", zh: "凭证被拒绝" },
};

export function pauseNotice({ id, robot, pause_reason: reason, locale }: Subscription): PauseNotice | null {
  if (!reason) return null;
  const action = `/rebind ${id}`;
  const phrase = PAUSE_PHRASES[reason][locale];
  const message = {
    en: `Delivery of ${robot ?? "notices"} is paused: ${phrase}. Run ${action} in the chat that should get it.`,
    zh: `${robot ?? "通知"} 的推送已暂停：${phrase}。请在需要接收的会话中发送 ${action} 以恢复。`,
  }[locale];
  return { type: "rebind_required", subscription_id: id, robot, reason, action, message };
}
