import { excerpt } from "../../lib/excerpt.ts";
import type { Locale } from "../../lib/locale.ts";
import { approvalText } from "../../lib/texts/notices.ts";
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
  return approvalText({ robot, id, tool, args, deadline, findings })[locale];
}
