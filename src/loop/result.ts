import { stripVTControlCharacters } from "node:util";
import { excerpt } from "../lib/excerpt.ts";
import { labelsOf, mention, type StoredFile } from "../lib/files.ts";
import { redact } from "../lib/redaction.ts";
import { resultText, type ToolResult } from "../tools/tool.ts";
import type { EntryOf } from "./entries.ts";
import type { ToolPorts } from "./ports.ts";

const MAX_FILES_A_RESULT = 50;

/** Stores a result's files, and gives what the journal holds of it. */
export async function keepResult<Tx>(
  ports: Pick<ToolPorts<Tx>, "keepFile" | "maxResultChars">,
  result: ToolResult,
  within?: Tx,
): Promise<Pick<EntryOf<"tool_result">, "output" | "cut" | "files">> {
  const text = redact(stripVTControlCharacters(resultText(result)));
  const max = result.neverCut ? Infinity : ports.maxResultChars;
  const given = result.parts.filter((part) => part.type === "file");
  const files: StoredFile[] = [];
  const lines = [excerpt(text, max)];
  for (const file of given.slice(0, MAX_FILES_A_RESULT)) {
    const kept = await ports.keepFile({ ...file, name: file.name && redact(file.name) }, within);
    lines.push(
      typeof kept === "string" ? redact(`[${labelsOf(file).name} was not kept: ${kept}.]`) : mention(kept),
    );
    if (typeof kept !== "string") files.push(kept);
  }
  if (given.length > MAX_FILES_A_RESULT)
    lines.push(`[Only the first ${MAX_FILES_A_RESULT} of its ${given.length} files were kept.]`);
  return {
    output: lines.filter(Boolean).join("\n"),
    cut: result.partial || text.length > max || files.length < given.length || undefined,
    files: files.length > 0 ? files : undefined,
  };
}
