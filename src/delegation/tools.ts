import { z } from "zod";
import type { Tx } from "../db/core.ts";
import { forbidden, notFound } from "../lib/errors.ts";
import { shorten } from "../lib/text.ts";
import { parseInput } from "../lib/validation.ts";
import type { Assignment } from "../loop/loop.ts";
import type { OwnTool } from "../loop/tool-step.ts";
import { provenanceOf } from "../runs/store.ts";
import { insertTask } from "../tasks/board/edit.ts";
import type { Chart } from "../tasks/store.ts";
import type { Member } from "../teams/bindings.ts";
import { guard, mayUse } from "../teams/guard.ts";
import { type Guarded, LEADER } from "../teams/roles.ts";
import type { Team } from "../teams/team.ts";
import { toModelSchema } from "../tools/tool.ts";
import { dispatch, teamOf } from "./dispatch.ts";
import { TEAM_TOOLS } from "./team-tools/index.ts";
import { Poll, pollInbox } from "./team-tools/mail.ts";
import { heartbeat } from "./team-tools/members.ts";
import { awaitMailOrParts, type TaskRun } from "./waiting.ts";

const ownTeam = z.string().optional().describe("The default is your own team.");

const OFFERS = TEAM_TOOLS.map((tool) => ({
  tool,
  inputSchema: toModelSchema(
    "teamName" in tool.input.shape ? tool.input.extend({ teamName: ownTeam }) : tool.input,
  ),
}));

/** The team tools, as a member at work on a task calls them. */
export const teamToolsFor = (run: TaskRun, member: Member, team: Team): OwnTool[] =>
  OFFERS.map(({ tool, inputSchema }) => ({
    ...tool,
    inputSchema,
    async before(args, transcript) {
      if (tool === pollInbox && mayUse([{ role: member.role, roles: team.roles }], tool))
        await awaitMailOrParts(run, member, transcript, parseInput(Poll, args).timeoutMs);
    },
    async apply(tx, args) {
      if (run.execution.mode === "preview" && (tool.administers || tool === heartbeat))
        throw forbidden({
          code: "preview",
          message: `This run is a preview, which may not use ${tool.name}.`,
        });
      const within = run.delegated.task;
      const provenance = provenanceOf(run.execution);
      // Models fill optional arguments with null.
      const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
      const visitor = { workspaceId: team.workspace_id, as: member.agent_id, within, provenance };
      const result = await tool.call(tx, visitor, { ...given, teamName: given.teamName || team.name });
      if (!tool.readOnly) await dispatch(tx, within, provenance);
      return JSON.stringify(result);
    },
  }));

/** The guard for an agent's other tools. It reads the role afresh, for that may change during a task. */
export function roleOf(run: TaskRun, member: Member, team: Team | undefined): Assignment["role"] {
  if (!team) return { offers: (tool) => mayUse([{ role: LEADER, roles: [] }], tool), admit: async () => {} };
  return {
    offers: (tool) => mayUse([{ role: member.role, roles: team.roles }], tool),
    async admit(tool: Guarded) {
      const { roles, members, overseers } = await teamOf(run, run.delegated.task);
      const held = [...members, ...overseers].filter(({ id }) => id === member.id);
      guard(
        member.name,
        held.map(({ role }) => ({ role, roles })),
        tool,
      );
    },
  };
}

/** Gives a team of the chart a task. It starts when the supervisor waits, so that the order can be kept. */
export function briefTeam(tx: Tx, run: TaskRun, team: Chart["teams"][number], description: string) {
  const { workspace_id, execution_id, id: parent_id, roster } = run.delegated.task;
  const lead = {
    team_id: team.id,
    owner_id: team.leader,
    duty: "lead",
    title: team.name,
    description,
  } as const;
  return insertTask(
    tx,
    { workspace_id, execution_id, parent_id, roster, ...lead },
    provenanceOf(run.execution),
  );
}

const Brief = z.object({
  team: z.string().describe("The team's name."),
  task: z.string().trim().min(1).max(100_000).describe("What it is to find out or do."),
});

export const briefTeamTool = (run: TaskRun, { teams }: Chart): OwnTool => ({
  name: "brief-team",
  description: "Gives a team its task. Briefed teams start when you end your turn.",
  inputSchema: toModelSchema(Brief.extend({ team: z.enum(teams.map(({ name }) => name)) })),
  readOnly: false,
  async apply(tx, args) {
    const { team: name, task } = parseInput(Brief, args);
    const team = teams.find((each) => each.name === name);
    if (team) return `Task ${(await briefTeam(tx, run, team, task)).id} is with ${name}.`;
    const fix = `The teams are: ${shorten(teams.map((each) => each.name).join(", "), 2000)}.`;
    throw notFound({ code: "team_not_found", message: `No team "${name}" has workers in this run.`, fix });
  },
});
