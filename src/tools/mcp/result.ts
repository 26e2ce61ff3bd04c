import { isDeepStrictEqual } from "node:util";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { mayBeRounded, stringifyJson, withoutBigInts } from "../../lib/json.ts";
import { isRecord } from "../../lib/tree.ts";
import type { Part, ToolResult } from "../tool.ts";

type Block = CallToolResult["content"][number];

const NOT_EXACT = "[an integer too large to be read exactly]";

function partOf(block: Block): Part {
  if (block.type === "text") return { type: "text", text: block.text };
  if (block.type === "resource_link") return { type: "text", text: `${block.name}: ${block.uri}` };
  if (block.type !== "resource")
    return { type: "file", bytes: Buffer.from(block.data, "base64"), contentType: block.mimeType };
  const { resource } = block;
  if ("text" in resource) return { type: "text", text: resource.text };
  const bytes = Buffer.from(resource.blob, "base64");
  return { type: "file", bytes, contentType: resource.mimeType, name: resource.uri.split(/[?#]/)[0] };
}

function parsedIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The protocol asks servers to repeat the data as text, and their libraries wrap a bare value in one key. */
function isRepeated(structured: unknown, content: Block[]): boolean {
  if (content.length === 0) return false;
  const data = withoutBigInts(structured, Number);
  const values = isRecord(data) && Object.keys(data).length === 1 ? [data, ...Object.values(data)] : [data];
  const texts = content.flatMap((block) => (block.type === "text" ? block.text : []));
  const parsed = texts.map(parsedIfJson);
  const forms = [content, texts, parsed, ...texts, ...parsed];
  return values.some((value) => forms.some((form) => isDeepStrictEqual(value, form)));
}

export function resultOf({ content = [], structuredContent }: CallToolResult): ToolResult {
  const parts = content.map(partOf);
  if (structuredContent === undefined || isRepeated(structuredContent, content)) return { parts };
  const text = stringifyJson(structuredContent, (_, value) => (mayBeRounded(value) ? NOT_EXACT : value));
  return { parts: [...parts, { type: "text", text }] };
}
