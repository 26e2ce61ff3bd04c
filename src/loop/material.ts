import { excerpt, fairLength } from "../lib/excerpt.ts";
import { sectionsOf } from "../lib/prose.ts";
import type { EntryOf } from "./entries.ts";
import { type Keep, shortenKeeping } from "./whole-texts.ts";

/** What the trigger, earlier results and the like may take up in one prompt: about 50,000 tokens. */
export const MAX_MATERIAL_CHARS = 200_000;

/** A prompt with other texts in its sections. What lies between them is the task, and stays. */
function withTexts(prompt: string, sections: ReturnType<typeof sectionsOf>, texts: string[]): string {
  let from = 0;
  const pieces = sections.map(({ text, start }, at) => {
    const before = prompt.slice(from, start);
    from = start + text.length;
    return before + texts[at];
  });
  return pieces.join("") + prompt.slice(from);
}

/** A prompt with each of its sections cut to `longest`. */
export function cutMaterial(prompt: string, longest: number): string {
  if (prompt.length <= longest) return prompt;
  const sections = sectionsOf(prompt);
  return withTexts(
    prompt,
    sections,
    sections.map(({ text }) => excerpt(text, longest)),
  );
}

/** The one place where a prompt is brought within the limit. `cut` names the sections that lost text for good. */
export async function fitMaterial(
  prompt: string,
  keep: Keep,
): Promise<Pick<EntryOf<"message">, "text" | "cut" | "whole">> {
  if (prompt.length <= MAX_MATERIAL_CHARS) return { text: prompt };
  const sections = sectionsOf(prompt);
  const longest = fairLength(
    sections.map(({ text }) => text),
    MAX_MATERIAL_CHARS,
  );
  const fitted = [];
  for (const { tag, text } of sections)
    fitted.push({ tag, ...(await shortenKeeping(text, longest, tag, keep)) });
  const cut = new Set(fitted.filter(({ isLost }) => isLost).map(({ tag }) => tag));
  const whole = fitted.flatMap((each) => each.whole ?? []);
  return {
    text: withTexts(
      prompt,
      sections,
      fitted.map(({ text }) => text),
    ),
    cut: cut.size > 0 ? [...cut] : undefined,
    whole: whole.length > 0 ? whole : undefined,
  };
}
