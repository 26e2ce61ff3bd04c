import { stripVTControlCharacters } from "node:util";
import { labelsOf, mention, type StoredFile } from "../lib/files.ts";
import { redact } from "../lib/redaction.ts";
import { type FilePart, resultText, type ToolResult } from "../tools/tool.ts";
import type { EntryOf } from "./entries.ts";
import type { ToolPorts } from "./ports.ts";
import { shortenKeeping } from "./whole-texts.ts";

const MAX_FILES_A_RESULT = 50;

/** Stores a result's files and whatever text is cut, and gives what the journal holds of it. */
export async function keepResult<Tx>(
  ports: Pick<ToolPorts<Tx>, "keepFile" | "maxResultChars" | "canReadOn">,
  result: ToolResult,
  within?: Tx,
): Promise<Pick<EntryOf<"tool_result">, "output" | "cut" | "whole" | "files">> {
  const text = redact(stripVTControlCharacters(resultText(result)));
  const max = result.neverCut ? Infinity : ports.maxResultChars;
  const given = result.parts.filter((part) => part.type === "file");
  const files: StoredFile[] = [];
  const keep = (file: FilePart) => ports.keepFile(file, within);
  const shown = await shortenKeeping(text, max, "result", ports.canReadOn ? keep : undefined);
  const lines = [shown.text];
  for (const file of given.slice(0, MAX_FILES_A_RESULT)) {
    const kept = await keep({ ...file, name: file.name && redact(file.name) });
    lines.push(
      typeof kept === "string" ? redact(`[${labelsOf(file).name} was not kept: ${kept}.]`) : mention(kept),
    );
    if (typeof kept !== "string") files.push(kept);
  }
  if (given.length > MAX_FILES_A_RESULT)
    lines.push(`[Only the first ${MAX_FILES_A_RESULT} of its ${given.length} files were kept.]`);
  return {
    output: lines.filter(Boolean).join("\n"),
    cut: result.partial || shown.isLost || files.length < given.length || undefined,
    whole: shown.whole && [shown.whole],
    files: files.length > 0 ? files : undefined,
  };
}
