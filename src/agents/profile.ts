import { z } from "zod";
import { DEFAULT_WORKSPACE } from "../access/actor.ts";
import type { Core } from "../db/core.ts";
import { toMs } from "../lib/duration.ts";
import { forbidden } from "../lib/errors.ts";
import { own } from "../lib/tree.ts";
import { currentCatalog } from "./catalog.ts";
import { AgentName, AgentRole, Level, Prompt } from "./schema.ts";
import type { StoredSpec } from "./store.ts";

const ModelName = z.string().max(200).nullish();

/** An agent as op-stack describes one, over its API and in its database. Null clears a field. */
export const AgentProfile = z.object({
  name: AgentName.trim().min(1),
  role: AgentRole.nullish(),
  hierarchyLevel: Level.nullish(),
  specialty: z.string().max(2000).nullish(),
  modelName: ModelName,
  model: ModelName.describe("Another name for modelName."),
  providerModelId: ModelName,
  systemPrompt: Prompt.nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  topP: z.number().min(0).max(1).nullish(),
  maxTokens: z.int().positive().nullish(),
  maxRuntime: z.int().positive().max(31_536_000).nullish().describe("In seconds, for one task."),
});
export type AgentProfile = z.infer<typeof AgentProfile>;

const DEFAULTS: StoredSpec = {
  prompt: "",
  tools: [],
  temperature: 0.3,
  top_p: 0.9,
  max_tokens: 4096,
  max_runtime: "300s",
};

export const levelOf = (spec: { level?: Level }): Level => spec.level ?? "TEAM_WORKER";

const levelFor = (role: AgentRole): Level => (role === "WORKER" || role === "SCOUTER" ? "TEAM_WORKER" : role);

export const roleFor = (level: Level): AgentRole => (level === "TEAM_WORKER" ? "WORKER" : level);

const changed = <T>(given: T | null | undefined, current: T | undefined) =>
  given === undefined ? current : (given ?? undefined);

/** A spec with a profile's fields laid over it. Of role and level, one alone implies the other. */
export function withProfile(profile: Partial<AgentProfile>, spec: StoredSpec = DEFAULTS): StoredSpec {
  const level = profile.hierarchyLevel ?? (profile.role ? levelFor(profile.role) : levelOf(spec));
  return {
    ...spec,
    level,
    role: profile.role ?? (level === levelOf(spec) ? spec.role : undefined),
    description: changed(profile.specialty, spec.description),
    model: changed(profile.modelName, changed(profile.model, spec.model)) || undefined,
    provider_model_id: changed(profile.providerModelId, spec.provider_model_id) || undefined,
    prompt: changed(profile.systemPrompt, spec.prompt) ?? "",
    temperature: profile.temperature ?? spec.temperature,
    top_p: profile.topP ?? spec.top_p,
    max_tokens: profile.maxTokens ?? spec.max_tokens,
    max_runtime: profile.maxRuntime ? `${profile.maxRuntime}s` : spec.max_runtime,
  };
}

export const profileOf = (spec: StoredSpec) => ({
  role: spec.role ?? roleFor(levelOf(spec)),
  hierarchyLevel: levelOf(spec),
  specialty: spec.description ?? null,
  modelName: spec.model ?? null,
  model: spec.model ?? null,
  providerModelId: spec.provider_model_id ?? null,
  systemPrompt: spec.prompt || null,
  temperature: spec.temperature ?? null,
  topP: spec.top_p ?? null,
  maxTokens: spec.max_tokens ?? null,
  maxRuntime: spec.max_runtime ? Math.ceil(toMs(spec.max_runtime) / 1000) : null,
});

/** A model that is not defined yet may be named, as imported agents do. One that is withheld may not. */
export async function requireSharedModel(core: Core, workspaceId: string, model: string | undefined) {
  if (!model || workspaceId === DEFAULT_WORKSPACE) return;
  const exists = own((await currentCatalog(core, DEFAULT_WORKSPACE)).models, model);
  if (!exists || own((await currentCatalog(core, workspaceId)).models, model)) return;
  throw forbidden({
    code: "model_not_shared",
    message: `This workspace may not use the model "${model}".`,
    fix: "Have it added to the model's workspaces in the config file.",
  });
}
