import { createHash } from "node:crypto";
import type { JSONSchema7 } from "@ai-sdk/provider";
import { z } from "zod";

export type ToolArguments = Record<string, unknown>;

export interface ToolDescription {
  /** The name in the config and the transcript, such as `files.read_file`. */
  name: string;
  description: string;
  inputSchema: JSONSchema7;
  readOnly: boolean;
}

/** What a tool gives. It is `partial` if there was more than the tool would read. */
export interface ToolOutput {
  text: string;
  partial?: boolean;
}

export const WOULD_ROUND =
  "An integer above 2^53 would be rounded on its way, and so become another number. Give it as a string.";

/** A call was sent and no answer came, so it may or may not have taken effect. */
export class NoAnswer extends Error {}

/** A tool whose effect lies outside our database. What it throws becomes an error result. */
export interface OutsideTool extends ToolDescription {
  /** Calling it twice does no more than calling it once. */
  idempotent: boolean;
  /** Its server says that it may destroy something. */
  destructive?: boolean;
  needsApproval?: boolean;
  approvers?: string[];
  timeout: string;
  call(args: ToolArguments, signal: AbortSignal): Promise<ToolOutput>;
}

/** A Zod schema as JSON Schema, without the keywords that some providers refuse. */
export function toModelSchema(schema: z.ZodType, io: "input" | "output" = "input"): JSONSchema7 {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    target: "draft-7",
    io,
    override: ({ jsonSchema }) => void delete jsonSchema.default,
  });
  return rest as JSONSchema7;
}

const LONGEST_NAME = 64;

/**
 * The name that a model sees. Providers take only 64 letters, digits, - and _; where fitting that
 * could make two names alike, a digest of the whole name keeps them apart, the same at every start.
 */
export function wireName(name: string): string {
  const plain = name.replace(".", "__");
  const unambiguous = /^[A-Za-z][\w-]*$/.test(plain) && !/__|_\.|\._/.test(name);
  if (unambiguous && plain.length <= LONGEST_NAME) return plain;
  const digest = createHash("sha256").update(name).digest("hex").slice(0, 8);
  const stem = plain.replace(/[^\w-]/g, "_").replace(/^(?=[\d-])/, "_");
  return `${stem.slice(0, LONGEST_NAME - digest.length - 1)}_${digest}`;
}
