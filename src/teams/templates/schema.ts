import { z } from "zod";
import { decodeFile } from "../../lib/encoding.ts";
import { head } from "../../lib/text.ts";
import { parseInput } from "../../lib/validation.ts";
import { LEADER, WORKER } from "../roles.ts";
import {
  CoordinationInput,
  Description,
  listOfRoles,
  Role,
  TaskOutline,
  toCoordination,
  WorkflowConfig,
} from "../schema.ts";

export const TemplateName = z
  .string()
  .max(100)
  .regex(/^[a-z0-9-]+$/, "A template's name has only lower-case letters, digits and -.");

const CountedRole = Role.extend({
  count: z.int().min(0).max(100).optional().describe("The default is 1."),
}).refine(({ name, count = 1 }) => name !== LEADER || count <= 1, {
  path: ["count"],
  error: "A team has at most one leader.",
});

const Time = z.iso.datetime({ offset: true });

/** A template as it is written, which opencode-teams can load too. */
export const Template = z
  .object({
    name: TemplateName,
    description: Description.optional(),
    topology: z.enum(["flat", "hierarchical"]),
    roles: listOfRoles(CountedRole).min(1, "A template needs at least one role."),
    defaultTasks: z.array(TaskOutline).max(200).optional(),
    workflowConfig: WorkflowConfig.optional(),
    createdAt: Time.optional(),
    updatedAt: Time.optional(),
  })
  .meta({ id: "Template" });
export type Template = z.infer<typeof Template>;

/** A template as it is read. */
export const TemplateInput = z.object({
  ...Template.shape,
  topology: CoordinationInput.optional(),
  coordination: CoordinationInput.optional(),
});

export const toTemplate = ({ coordination, ...given }: z.infer<typeof TemplateInput>): Template => ({
  ...given,
  topology: toCoordination(coordination ?? given.topology) === "hierarchical" ? "hierarchical" : "flat",
});

/** The file's name is the template's, so that a copy under a new name just works. */
export const parseTemplateFile = (name: string, bytes: Buffer): Template =>
  toTemplate(parseInput(TemplateInput, { ...JSON.parse(decodeFile(bytes)), name }));

export const BUILT_IN_TEMPLATES: Template[] = [
  {
    name: "code-review",
    description: "Three reviewers look at one change from different sides.",
    topology: "flat",
    roles: [{ name: LEADER }, { name: "reviewer", count: 3 }],
    defaultTasks: [
      { title: "Security Review", priority: "high" },
      { title: "Performance Review", priority: "normal" },
      { title: "Style Review", priority: "normal" },
    ],
  },
  {
    name: "leader-workers",
    description: "A leader splits the work and assigns it to two workers.",
    topology: "hierarchical",
    roles: [{ name: LEADER }, { name: WORKER, count: 2 }],
    workflowConfig: { enabled: true, taskThreshold: 5, workerRatio: 3, cooldownSeconds: 300 },
  },
  {
    name: "swarm",
    description: "Three workers claim tasks from a shared board.",
    topology: "flat",
    roles: [{ name: WORKER, count: 3 }],
  },
];

/** The members that a team from this template has unless others are given. */
export const crewOf = (team: string, { roles }: Template) =>
  roles.flatMap(({ name: role, count = 1, description }) =>
    Array.from({ length: count }, (_, at) => {
      const suffix = `-${role}-${at + 1}`;
      return { name: head(team, 100 - suffix.length) + suffix, role, prompt: description };
    }),
  );
