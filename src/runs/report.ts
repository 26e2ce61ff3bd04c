import type { Locale } from "../lib/locale.ts";
import { bullets, paragraphs } from "../lib/prose.ts";
import { leadLine, oneLine, shorten } from "../lib/text.ts";
import type { Gap } from "../loop/gaps.ts";
import { MAX_MATERIAL_CHARS } from "../loop/material.ts";
import type { Task } from "../tasks/store.ts";
import type { Report } from "./schema.ts";

// Code marks a partial result, never the model, so that it cannot pass for a whole one.

const LIMIT = MAX_MATERIAL_CHARS.toLocaleString("en");

const TEXTS = {
  en: {
    summary: "Incomplete: ",
    failed: "**Incomplete.** These tasks failed:",
    gaps: "**Incomplete.** Some text is missing:",
    material: (tag = "") =>
      `only the start and the end of the ${tag.replaceAll("_", " ")} were read, as a prompt holds ${LIMIT} characters`,
    tool_result: (tool = "") => `the result of ${tool} was too long to be read whole`,
    context: () => "the model's context was full, so texts were cut",
    output_limit: () => "the answer was cut short at the model's output limit",
  },
  zh: {
    summary: "结果不完整：",
    failed: "**结果不完整。** 以下任务失败:",
    gaps: "**结果不完整。** 部分文本缺失:",
    material: (tag = "") => `提示词最多容纳 ${LIMIT} 个字符，只读取了 ${tag} 的开头和结尾`,
    tool_result: (tool = "") => `${tool} 的结果过长，未能完整读取`,
    context: () => "模型的上下文已满，文本被截断",
    output_limit: () => "回答达到模型的输出上限，被截断",
  },
};

export const describeGaps = (gaps: readonly Gap[], locale: Locale = "en") =>
  gaps.map(({ kind, of }) => TEXTS[locale][kind](of)).join("; ");

/** A text for another model to read, with what it lacks. */
export const withGaps = (text: string, gaps: readonly Gap[], locale: Locale = "en") =>
  paragraphs(text, gaps.length > 0 && `[${TEXTS[locale].summary}${describeGaps(gaps, locale)}.]`);

/** A part of a run's work, under the name by which its readers know it. */
export interface Contribution extends Pick<Task, "gaps"> {
  name: string;
  error?: string;
}

/** A run's result, which owns up to each contribution that failed or has gaps. */
export function reportOf(text: string, contributions: readonly Contribution[], locale: Locale): Report {
  const texts = TEXTS[locale];
  const failed = contributions.flatMap(({ name, error }) =>
    error === undefined ? [] : `${name}: ${shorten(oneLine(error), 300)}`,
  );
  const partial = contributions.flatMap(({ name, gaps }) =>
    gaps.length === 0 ? [] : `${name}: ${describeGaps(gaps, locale)}`,
  );
  const body = paragraphs(text, bullets(texts.failed, failed), bullets(texts.gaps, partial));
  if (failed.length + partial.length === 0) return { summary: leadLine(body, 200), body };
  // A subject line or a status shows nothing but the summary.
  const lead = leadLine(text, 200) || failed[0] || partial[0];
  return { summary: shorten(texts.summary + lead, 200), body, incomplete: true };
}
