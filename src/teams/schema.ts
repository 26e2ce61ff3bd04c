import { z } from "zod";
import { isRecord } from "../lib/tree.ts";

export const Id = z.int().positive();
export const EntityName = z.string().trim().min(1).max(100);
export const Description = z.string().max(10_000);

export const EntityType = z.enum(["TOPOLOGY", "NODE"]);
export type EntityType = z.infer<typeof EntityType>;

export const Coordination = z.enum(["swarm", "hierarchical"]);
export type Coordination = z.infer<typeof Coordination>;

/** `flat` is opencode-teams' word for a swarm. */
export const CoordinationInput = z.enum([...Coordination.options, "flat"]);

export const toCoordination = (given: z.infer<typeof CoordinationInput> | null | undefined) =>
  given === "flat" ? "swarm" : (given ?? undefined);

export const Layer = z.enum([
  "BUSINESS_SCENARIO",
  "BUSINESS_FLOW",
  "BUSINESS_APPLICATION",
  "MIDDLEWARE",
  "INFRASTRUCTURE",
]);
export type Layer = z.infer<typeof Layer>;

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export const Attributes = z
  .string()
  .max(65_535)
  .refine(
    (text) => text === "" || isJson(text),
    'This must be JSON text, such as "{\\"region\\": \\"eu\\"}".',
  );

export const RoleName = z.string().min(1).max(64);
const ToolPatterns = z.array(z.string().min(1).max(200)).max(200).optional();

export const Role = z.object({
  name: RoleName,
  allowedTools: ToolPatterns,
  deniedTools: ToolPatterns,
  description: z.string().max(2000).optional(),
});
export type Role = z.infer<typeof Role>;

export const listOfRoles = <Item extends z.ZodType<{ name: string }>>(item: Item) =>
  z
    .array(item)
    .max(50)
    .refine(
      (roles) => !roles.every(isRecord) || new Set(roles.map(({ name }) => name)).size === roles.length,
      "Two roles have the same name.",
    );

export const WorkflowConfig = z.object({
  enabled: z.boolean().default(false),
  workerRatio: z.number().positive().default(3),
  taskThreshold: z.int().min(1).optional(),
  cooldownSeconds: z.number().min(0).default(300),
  lastSuggestionAt: z.iso.datetime({ offset: true }).optional(),
});
export type WorkflowConfig = z.infer<typeof WorkflowConfig>;

/** A workflow's settings, without what one team has done under them. */
export const settledWorkflow = (workflow: WorkflowConfig | null | undefined) =>
  workflow ? { ...workflow, lastSuggestionAt: undefined } : undefined;

export const Priority = z.enum(["high", "normal", "low"]);
export type Priority = z.infer<typeof Priority>;

/** What is asked for, on a board or in a template. */
export const TaskOutline = z.object({
  title: z.string().trim().min(1).max(500).describe("What done looks like, in one line."),
  description: z.string().max(100_000).optional().describe("All that its owner needs to know."),
  priority: Priority.optional(),
});
export type TaskOutline = z.infer<typeof TaskOutline>;

export const EdgeKind = z.object({
  type: z.enum(["DEPENDENCY", "CALL", "DEPLOYMENT", "OWNERSHIP", "ASSOCIATION"]).default("DEPENDENCY"),
  direction: z.enum(["UNIDIRECTIONAL", "BIDIRECTIONAL"]).default("UNIDIRECTIONAL"),
  strength: z.enum(["STRONG", "MEDIUM", "WEAK"]).default("STRONG"),
});
export type EdgeKind = z.infer<typeof EdgeKind>;
