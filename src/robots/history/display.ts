import type { Locale } from "../../lib/locale.ts";
import { oneLine, shorten } from "../../lib/text.ts";
import type { Execution } from "../../runs/store.ts";
import type { Activity } from "./activities.ts";

const en = {
  preparing: "Preparing...",
  scheduled: "Scheduled execution",
  event: (type: string) => `Event: ${type}`,
  untypedEvent: "Event triggered",
  starting: "Starting...",
  planned: "Planned for later",
  queued: "Waiting for its turn",
  confirming: "Waiting to be confirmed",
  paused: "Paused before its start",
  inspiration: "Analyzing context...",
  goals: "Planning goals...",
  tasks: "Breaking down tasks...",
  task: (number: number, total: number, description: string) => `Task ${number}/${total}: ${description}`,
  delivery: "Generating delivery content...",
  sending: "Sending delivery...",
  learning: "Learning from execution...",
  started: "Started",
  completed: "Completed",
  cancelled: "Cancelled",
  failed: (error: string) => `Failed: ${error}`,
};

const zh: typeof en = {
  preparing: "准备中...",
  scheduled: "定时执行",
  event: (type) => `事件: ${type}`,
  untypedEvent: "事件触发",
  starting: "启动中...",
  planned: "计划稍后执行",
  queued: "排队等待中",
  confirming: "等待确认",
  paused: "开始前已暂停",
  inspiration: "分析上下文...",
  goals: "规划目标...",
  tasks: "分解任务...",
  task: (number, total, description) => `任务 ${number}/${total}: ${description}`,
  delivery: "生成交付内容...",
  sending: "正在发送...",
  learning: "学习执行经验...",
  started: "已开始",
  completed: "已完成",
  cancelled: "已取消",
  failed: (error) => `失败: ${error}`,
};

const TEXTS = { en, zh };

export function executionName({ name, started_at, trigger_type, input }: Execution, locale: Locale): string {
  const text = TEXTS[locale];
  if (name) return name;
  if (!started_at || trigger_type === "human") return text.preparing;
  if (trigger_type === "clock") return text.scheduled;
  return input.event_type ? text.event(input.event_type) : text.untypedEvent;
}

export function describeActivity(change: Activity["change"], execution: Execution, locale: Locale): string {
  const text = TEXTS[locale];
  const name = executionName(execution, locale);
  return change === "failed"
    ? text.failed(`${name} — ${shorten(oneLine(execution.error ?? ""), 200)}`)
    : `${text[change]}: ${name}`;
}

/** What the execution is doing: the API's `current_task_name`. */
export function currentActivity(
  { status, phase, progress, started_at, error, plan_at, queued }: Execution,
  locale: Locale,
  isSending = false,
): string {
  const text = TEXTS[locale];
  if (status === "completed" || status === "cancelled") return text[status];
  if (status === "failed") return text.failed(error ?? "");
  if (status === "confirming") return text.confirming;
  if (queued) return plan_at ? text.planned : text.queued;
  if (!started_at) return status === "paused" ? text.paused : text.starting;
  if (isSending) return text.sending;
  if (phase !== "run") return text[phase];
  return progress
    ? text.task(progress.index + 1, progress.total, shorten(oneLine(progress.description), 200))
    : text.starting;
}
