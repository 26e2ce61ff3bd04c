// How much of an article's true text is extracted, and how little else.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readPage } from "../../src/tools/web/html.ts";

const SHINGLE = 4;
/** Scripts that put no spaces between words, where each character counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Myanmar}]/gu;
const LINK_TARGETS = /\]\([^)]*\)|<https?:[^>]*>/g;

function shinglesOf(text) {
  const words =
    text
      .replace(LINK_TARGETS, " ")
      .replace(UNSPACED, " $& ")
      .match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  return words.slice(SHINGLE - 1).map((_, at) => words.slice(at, at + SHINGLE).join(" "));
}

function score(extracted, truth) {
  const [found, wanted] = [shinglesOf(extracted), shinglesOf(truth)];
  const left = new Map();
  for (const shingle of wanted) left.set(shingle, (left.get(shingle) ?? 0) + 1);
  const hits = found.filter(
    (shingle) => left.set(shingle, (left.get(shingle) ?? 0) - 1).get(shingle) >= 0,
  ).length;
  return { precision: hits / (found.length || 1), recall: hits / wanted.length };
}

/** Scores each `html/NAME.html` of a folder that has its text in `txt/NAME.txt`. Both are UTF-8. */
export function scoreArticles(folder, whole) {
  const scores = readdirSync(join(folder, "html")).flatMap((name) => {
    const truth = join(folder, "txt", name.replace(/\.html$/, ".txt"));
    if (!existsSync(truth)) return [];
    const page = readPage(
      readFileSync(join(folder, "html", name)),
      "text/html; charset=utf-8",
      "https://example.com/",
      whole,
    );
    return score(page.text, readFileSync(truth, "utf8"));
  });
  const [precision, recall] = ["precision", "recall"].map(
    (key) => scores.reduce((sum, each) => sum + each[key], 0) / scores.length,
  );
  return { count: scores.length, precision, recall, f1: (2 * precision * recall) / (precision + recall) };
}
