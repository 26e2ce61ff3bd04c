import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { z } from "zod";
import { Duration } from "../lib/duration.ts";
import { secret, secretByName } from "../lib/secret-fields.ts";
import { HttpHeaders, HttpUrl, Name } from "../lib/validation.ts";

export const Prompt = z.string().max(100_000);

const workspaces = z.array(z.string()).optional().describe("Other workspaces that may use it.");
const program = {
  args: z.array(z.string()).default([]),
  env: secretByName(z.record(z.string(), z.string()))
    .default({})
    .describe("Its only variables, besides PATH and HOME."),
};

export const Provider = z.enum(["openai", "anthropic", "google", "openai-compatible"]);
export type Provider = z.infer<typeof Provider>;

export const Model = z
  .object({
    provider: Provider,
    model: z.string().min(1).describe("The provider's name for it."),
    base_url: HttpUrl.optional(),
    api_key: secret(z.string().trim()).optional(),
    headers: HttpHeaders.optional(),
    timeout: Duration.default("2m").describe("The longest wait for the next piece of output."),
    retries: z.int().min(0).max(20).default(5).describe("Further tries after a passing fault."),
    max_tokens: z.int().positive().optional().describe("The longest reply."),
    price: z
      .object({
        input: z.number().min(0),
        output: z.number().min(0),
        cache_read: z.number().min(0).optional(),
        cache_write: z.number().min(0).optional(),
      })
      .optional()
      .describe("USD a million tokens."),
    fallback: z.string().optional().describe("The model to use when this one keeps failing."),
    workspaces,
  })
  .refine((model) => model.provider !== "openai-compatible" || model.base_url, {
    path: ["base_url"],
    error: "An openai-compatible model needs its server's base_url, such as http://127.0.0.1:11434/v1.",
  });
export type Model = z.infer<typeof Model>;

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
    error: "Give either a command (stdio) or a url (Streamable HTTP).",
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

/** What agents can use. Only the config file defines these. */
export const Definitions = z.object({
  models: z.record(Name, Model).default({}),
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
  templates: z
    .object({
      directory: z
        .string()
        .min(1)
        .default(".opencode/opencode-teams/templates")
        .describe("From the config file's folder."),
      workspaces,
    })
    .prefault({}),
});
export type Definitions = z.infer<typeof Definitions>;

export const AgentName = z.string().min(1).max(100);

export const Level = z.enum(["GLOBAL_SUPERVISOR", "TEAM_SUPERVISOR", "TEAM_WORKER"]);
export type Level = z.infer<typeof Level>;

/** op-stack's finer word for a level. It is not a role in a team. */
export const AgentRole = z.enum(["GLOBAL_SUPERVISOR", "TEAM_SUPERVISOR", "WORKER", "SCOUTER"]);
export type AgentRole = z.infer<typeof AgentRole>;

const HostPattern = z.string().regex(/^(?:\*|(?:\*\.)?[\p{L}\p{N}_.-]+|\[[\da-f:]+\])$/iu, {
  error: 'Give a host such as example.com or "*.example.com", with no scheme, port or path, or "*" for any.',
});

export const AgentSpec = z.object({
  prompt: Prompt.default(""),
  description: z.string().max(2000).optional().describe("What planners are told that it is good at."),
  model: z.string().optional(),
  tools: z
    .array(z.string())
    .max(200)
    .default([])
    .describe("fetch_url, an http tool, or SERVER.TOOL; * fits any."),
  hosts: z
    .array(HostPattern)
    .max(1000)
    .optional()
    .describe("Where its fetch_url may go. Needed if it has any other tool."),
  temperature: z.number().min(0).max(2).optional(),
  top_p: z.number().min(0).max(1).optional(),
  max_tokens: z.int().positive().optional(),
  level: Level.optional().describe("The default follows from where it is bound."),
  max_runtime: Duration.optional().describe("The longest that it may work on one task, waiting aside."),
});
export type AgentSpec = z.infer<typeof AgentSpec>;

export type Agent = AgentSpec & { name: string };
