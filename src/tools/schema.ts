import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { z } from "zod";
import { Duration } from "../lib/duration.ts";
import { secretByName } from "../lib/secret-fields.ts";
import { workspaces } from "../lib/sharing.ts";
import { HttpHeaders, HttpUrl, Name } from "../lib/validation.ts";

const program = {
  args: z.array(z.string()).default([]),
  env: secretByName(z.record(z.string(), z.string()))
    .default({})
    .describe("Its only variables, besides PATH and HOME."),
};

const AllowedHost = z
  .string()
  .refine((entry) => isIP(entry) || ipaddr.isValidCIDR(entry) || /^[\w.-]+$/.test(entry), {
    error: "Give a host name, an address or a range such as 10.0.0.0/8, with no scheme or port.",
  });

const approvers = z
  .array(z.string().min(1).max(200))
  .max(200)
  .optional()
  .describe("The users who may approve its calls, besides admins.");

export const HttpTool = z.object({
  base_url: HttpUrl,
  description: z.string().max(2000).default(""),
  headers: HttpHeaders.default({}),
  timeout: Duration.default("30s"),
  approve: z.boolean().optional().describe("Each call waits for a person's yes."),
  approvers,
  workspaces,
});
export type HttpTool = z.infer<typeof HttpTool>;

export const McpServer = z
  .object({
    command: z.string().min(1).optional(),
    ...program,
    url: HttpUrl.optional(),
    headers: HttpHeaders.default({}),
    timeout: Duration.default("60s").describe("The longest wait for one tool call."),
    approve: z
      .union([z.boolean(), z.string().min(1), z.array(z.string().min(1)).max(200)])
      .optional()
      .describe(
        "The tools that wait for a person's yes; * fits any. Unless it is false, so does a destructive tool that is not named exactly.",
      ),
    approvers,
    workspaces,
  })
  .refine((server) => !server.command !== !server.url, {
    error: "Give either a command (stdio) or a url (Streamable HTTP or SSE).",
  });
export type McpServer = z.infer<typeof McpServer>;

export const Process = z.object({
  command: z.string().min(1),
  ...program,
  timeout: Duration.default("5m"),
  read_only: z.boolean().default(false).describe("It changes nothing, so a preview may run it."),
  idempotent: z.boolean().default(false).describe("Safe to run again if a crash cut it off."),
  workspaces,
});
export type Process = z.infer<typeof Process>;

export const ToolDefinitions = z.object({
  tools: z
    .object({
      fetch_url: z
        .object({ allow_private: z.array(AllowedHost).default([]), timeout: Duration.default("30s") })
        .prefault({}),
      http: z.record(Name, HttpTool).default({}),
      mcp: z.record(Name, McpServer).default({}),
      max_result_chars: z.int().min(100).max(1_000_000).default(20_000),
    })
    .prefault({}),
  processes: z.record(Name, Process).default({}),
});
export type ToolDefinitions = z.infer<typeof ToolDefinitions>;

/** The definitions, and the folder in which programs start. */
export type ToolCatalog = ToolDefinitions & { directory: string };
