import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { unknownName } from "../agents/references.ts";
import { AgentSpec } from "../agents/schema.ts";
import { describeError } from "../lib/errors.ts";
import { bullets, paragraphs } from "../lib/prose.ts";
import { type Fault, own } from "../lib/tree.ts";
import { LEADER } from "../teams/roles.ts";
import { Role, settledWorkflow, toCoordination } from "../teams/schema.ts";
import { BUILT_IN_TEMPLATES, crewOf, parseTemplateFile, type Template } from "../teams/templates/schema.ts";
import type { ConfigFile } from "./schema.ts";
import type { FileTeam } from "./teams.ts";

/** The file of that name, or else the built-in, which `serve` may not have written yet. */
function findTemplate(folder: string, name: string): Template | undefined {
  const file = join(folder, `${name}.json`);
  if (!existsSync(file)) return BUILT_IN_TEMPLATES.find((template) => template.name === name);
  return parseTemplateFile(name, readFileSync(file));
}

/** A standing team does many jobs, so the template's tasks become the leader's usual way to split one. */
function rolesOf({ roles, defaultTasks = [] }: Template): Role[] {
  const split = defaultTasks.map(
    ({ title, description, priority }) =>
      `${title}${priority ? ` (${priority} priority)` : ""}${description ? `: ${description}` : ""}`,
  );
  const advice = bullets("Split each job into these tasks, and assign each to a member:", split);
  return roles.map((role) =>
    Role.parse(
      role.name === LEADER && advice ? { ...role, description: paragraphs(role.description, advice) } : role,
    ),
  );
}

function fillIn(file: ConfigFile, name: string, team: FileTeam, template: Template): void {
  team.description ??= template.description;
  team.coordination ??= toCoordination(template.topology);
  team.workflowConfig ??= settledWorkflow(template.workflowConfig);
  team.roles = [
    ...rolesOf(template).filter((role) => !team.roles.some((each) => each.name === role.name)),
    ...team.roles,
  ];
  if (team.supervisor || team.workers.length > 0) return;
  for (const { name: agent, role, prompt } of crewOf(name, template)) {
    file.agents[agent] = own(file.agents, agent) ?? AgentSpec.parse({ prompt });
    if (role === LEADER) team.supervisor = agent;
    else team.workers.push({ agent, role });
  }
}

/** Completes each team that names a `template`; its own keys win. Gives the faults. */
export function applyTeamTemplates(file: ConfigFile, directory: string): Fault[] {
  const folder = resolve(directory, file.templates.directory);
  return Object.entries(file.teams).flatMap(([name, team]) => {
    if (!team.template) return [];
    const path = ["teams", name, "template"];
    const builtIn = BUILT_IN_TEMPLATES.map((each) => each.name);
    try {
      const template = findTemplate(folder, team.template);
      if (!template) return unknownName("template", team.template, builtIn, path);
      fillIn(file, name, team, template);
      return [];
    } catch (error) {
      return [
        { path, message: `The template file ${team.template}.json is invalid. ${describeError(error)}` },
      ];
    }
  });
}
