import { excerpt } from "../../lib/excerpt.ts";
import type { Locale } from "../../lib/locale.ts";
import { paragraphs } from "../../lib/prose.ts";
import type { Wait } from "../../runs/waits/store.ts";

const ARGUMENTS_CHARS = 4000;

/** The request as people read it. What to do comes before the findings, which a model wrote. */
export function approvalNotice(
  robot: string,
  wait: Extract<Wait, { kind: "approval" }>,
  locale: Locale,
): string {
  const { id, request } = wait;
  const { tool, findings } = request;
  const args = excerpt(request.arguments, ARGUMENTS_CHARS);
  const deadline = `${wait.deadline?.toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return {
    en: paragraphs(
      `${robot} asks for approval to run ${tool} with:\n${args}`,
      `Send /approve ${id} or /deny ${id}, or run: watchbill approve ${id}\nWith no answer it is denied at ${deadline}.`,
      findings && `Findings so far:\n${findings}`,
    ),
    zh: paragraphs(
      `${robot} 请求批准运行 ${tool}，参数：\n${args}`,
      `请发送 /approve ${id} 或 /deny ${id}，或执行：watchbill approve ${id}\n若到 ${deadline} 仍无答复，将自动拒绝。`,
      findings && `目前的发现：\n${findings}`,
    ),
  }[locale];
}
