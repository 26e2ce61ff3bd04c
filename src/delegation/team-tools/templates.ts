import { z } from "zod";
import type { Tx } from "../../db/core.ts";
import { parseInput } from "../../lib/validation.ts";
import { nodeNamed } from "../../teams/nodes.ts";
import { WORKER } from "../../teams/roles.ts";
import { EntityName, settledWorkflow } from "../../teams/schema.ts";
import { withMembers } from "../../teams/team.ts";
import {
  deleteTemplate,
  listTemplates,
  readTemplate,
  saveTemplate,
  templateFolder,
} from "../../teams/templates/files.ts";
import { Template, TemplateInput, TemplateName, toTemplate } from "../../teams/templates/schema.ts";
import { DONE, Done, listOf, workspaceTool } from "./definition.ts";

/** A team's shape, without its tasks or mail. */
async function shapeOf(tx: Tx, workspaceId: string, name: string) {
  const team = await withMembers(tx, await nodeNamed(tx, workspaceId, name));
  const names = new Set([...team.roles.map((role) => role.name), ...team.members.map(({ role }) => role)]);
  const roles = [...(names.size > 0 ? names : [WORKER])].map((name) => ({
    ...team.roles.find((role) => role.name === name),
    name,
    count: team.members.filter(({ role }) => role === name).length,
  }));
  return {
    description: team.description ?? undefined,
    topology: team.coordination,
    roles,
    workflowConfig: settledWorkflow(team.workflow),
  };
}

export const templateTools = [
  workspaceTool({
    name: "list-templates",
    description: "Lists the team templates, or gives one by its name.",
    effect: "read-only",
    input: { name: TemplateName.optional() },
    output: z.union([listOf(Template), Template]),
    async run(tx, { workspaceId }, { name }) {
      const folder = await templateFolder(tx, workspaceId, "read");
      return name ? readTemplate(folder, name) : { data: await listTemplates(folder) };
    },
  }),
  workspaceTool({
    name: "save-template",
    description: "Saves a team template: as it is given, or from the team that fromTeam names.",
    effect: "neither",
    leaderOnly: true,
    administers: true,
    input: { ...TemplateInput.partial().shape, name: TemplateName, fromTeam: EntityName.optional() },
    output: Template,
    async run(tx, { workspaceId }, { fromTeam, ...given }) {
      const folder = await templateFolder(tx, workspaceId, "write");
      const fields = { ...(fromTeam && (await shapeOf(tx, workspaceId, fromTeam))), ...given };
      return saveTemplate(tx, folder, toTemplate(parseInput(TemplateInput, fields)));
    },
  }),
  workspaceTool({
    name: "delete-template",
    description: "Deletes a team template. Teams made from it stay as they are.",
    effect: "neither",
    leaderOnly: true,
    administers: true,
    input: { name: TemplateName },
    output: Done,
    async run(tx, { workspaceId }, { name }) {
      await deleteTemplate(tx, await templateFolder(tx, workspaceId, "write"), name);
      return DONE;
    },
  }),
];
