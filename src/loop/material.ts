import { excerpt, fairLength } from "../lib/excerpt.ts";
import { sectionsOf } from "../lib/prose.ts";

/** What the trigger, earlier results and the like may take up in one prompt: about 50,000 tokens. */
export const MAX_MATERIAL_CHARS = 200_000;

/** A prompt with each of its sections cut to `longest`. What lies between them is the task, and stays. */
export function cutMaterial(prompt: string, longest: number): string {
  if (prompt.length <= longest) return prompt;
  let from = 0;
  const pieces = sectionsOf(prompt).map(({ text, start }) => {
    const before = prompt.slice(from, start);
    from = start + text.length;
    return before + excerpt(text, longest);
  });
  return pieces.join("") + prompt.slice(from);
}

/** The one place where a prompt is brought within the limit. `cut` names the sections that lost text. */
export function fitMaterial(prompt: string): { text: string; cut?: string[] } {
  if (prompt.length <= MAX_MATERIAL_CHARS) return { text: prompt };
  const sections = sectionsOf(prompt);
  const longest = fairLength(
    sections.map(({ text }) => text),
    MAX_MATERIAL_CHARS,
  );
  const cut = new Set(sections.filter(({ text }) => text.length > longest).map(({ tag }) => tag));
  return { text: cutMaterial(prompt, longest), cut: cut.size > 0 ? [...cut] : undefined };
}
