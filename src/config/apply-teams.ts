import { DEFAULT_WORKSPACE } from "../access/actor.ts";
import { getAgent, insertAgent, liveAgents } from "../agents/store.ts";
import type { Tx } from "../db/core.ts";
import { groupBy } from "../lib/collections.ts";
import { own } from "../lib/tree.ts";
import { unbind } from "../tasks/departures.ts";
import {
  bind,
  changeRole,
  markBindings,
  namedBindings,
  ofNode,
  ofTopology,
  restoreBinding,
  reviseAgent,
} from "../teams/bindings.ts";
import { deleteEdge, insertEdge, readEdges } from "../teams/edges.ts";
import { getNode, insertNode, liveNodes, type Node, nodeNamed, updateNode } from "../teams/nodes.ts";
import { EdgeKind, settledWorkflow, toCoordination } from "../teams/schema.ts";
import { requireRolesKept, withMembers } from "../teams/team.ts";
import {
  addMembers,
  getTopology,
  insertTopology,
  liveTopologies,
  memberNodes,
  removeMembers,
  type Topology,
  updateTopology,
} from "../teams/topologies.ts";
import { type Change, reconcile } from "./difference.ts";
import {
  bringBack,
  putAwayAgent,
  putAwayTeam,
  putAwayTopology,
  restoreLinks,
  retiredMembers,
} from "./retirement.ts";
import { type FileTeam, type Post, postsIn, type Staffing, withLevels } from "./teams.ts";

const WORKSPACE = DEFAULT_WORKSPACE;

const keyOf = ({ section, entity, agent, level }: Omit<Post, "path" | "role">) =>
  JSON.stringify([section, entity, agent, level]);

/** The bindings that the file made, as the posts that it gave. */
async function filledPosts(tx: Tx) {
  const bindings = await namedBindings(tx, WORKSPACE).where("agent_bound.managed", "=", true).execute();
  return bindings.map((member) => ({
    section: member.entity_type === "NODE" ? ("teams" as const) : ("topologies" as const),
    entity: member.entity_name,
    agent: member.name,
    level: member.hierarchy_level,
    role: member.role,
    member,
  }));
}

/** Gives who holds posts in a team or topology, in a form that can be compared. */
function staffIn(posts: Omit<Post, "path">[], section: Post["section"]) {
  const byEntity = groupBy(
    posts.filter((post) => post.section === section),
    ({ entity }) => entity,
  );
  return (entity: string) => {
    const held = byEntity.get(entity) ?? [];
    const workers = held
      .filter(({ level }) => level === "TEAM_WORKER")
      .map(({ agent, role }) => [agent, role]);
    return { supervisor: held.find(({ level }) => level !== "TEAM_WORKER")?.agent, workers: workers.sort() };
  };
}

/** Retires the teams and topologies that have left the file, while their members still hold their tasks. */
async function retireEntities(tx: Tx, { teams, topologies }: Staffing): Promise<Change[]> {
  const changes = [];
  for (const row of await liveNodes(tx, WORKSPACE).selectAll().orderBy("id").forNoKeyUpdate().execute())
    if (row.managed && !own(teams, row.name)) changes.push(await putAwayTeam(tx, row));
  for (const row of await liveTopologies(tx, WORKSPACE).selectAll().orderBy("id").execute())
    if (row.managed && !own(topologies, row.name)) changes.push(await putAwayTopology(tx, row));
  return changes;
}

async function applyAgents(tx: Tx, file: Staffing): Promise<Change[]> {
  const rows = await liveAgents(tx, WORKSPACE).selectAll().execute();
  const stored = rows.map((row) => ({ ...row, value: row.spec }));
  const retired: Change[] = [];
  const changes = await reconcile("agent", stored, withLevels(file), {
    async create(name, spec) {
      const id = await bringBack(tx, "agent", name);
      return id
        ? reviseAgent(tx, await getAgent(tx, WORKSPACE, id), spec)
        : insertAgent(tx, { workspace_id: WORKSPACE, name, spec, managed: true });
    },
    update: (row, spec) => reviseAgent(tx, row, spec),
    retire: (row) => putAwayAgent(tx, row).then((change) => retired.push(change)),
  });
  return [...changes, ...retired];
}

const settingsInFile = (team: FileTeam) => ({
  description: team.description ?? null,
  coordination: toCoordination(team.coordination ?? "swarm"),
  layer: team.layer ?? null,
  attributes: team.attributes ? JSON.stringify(team.attributes) : null,
  roles: team.roles,
  workflow: team.workflowConfig ?? null,
  template_source: team.template ?? null,
});

function settingsStored({
  description,
  coordination,
  layer,
  attributes,
  roles,
  template_source,
  workflow,
}: Node) {
  const settled = settledWorkflow(workflow) ?? null;
  return { description, coordination, layer, attributes, roles, template_source, workflow: settled };
}

type Posts = Omit<Post, "path">[];

async function applyNodes(tx: Tx, { teams }: Staffing, before: Posts, after: Posts): Promise<Change[]> {
  const rows = await liveNodes(tx, WORKSPACE).selectAll().orderBy("id").forNoKeyUpdate().execute();
  const [had, has] = [staffIn(before, "teams"), staffIn(after, "teams")];
  const stored = rows.map((row) => ({ ...row, value: { ...settingsStored(row), ...had(row.name) } }));
  const wanted = Object.entries(teams).map(
    ([name, team]) => [name, { ...settingsInFile(team), ...has(name) }] as const,
  );
  return reconcile("team", stored, Object.fromEntries(wanted), {
    async create(name, { supervisor, workers, ...settings }) {
      const id = await bringBack(tx, "team", name);
      return id
        ? updateNode(tx, await getNode(tx, WORKSPACE, id), settings)
        : insertNode(tx, WORKSPACE, { ...settings, name }, { managed: true });
    },
    update: (row, { supervisor, workers, ...settings }) => updateNode(tx, row, settings),
  });
}

/** Teams by name, and edges as pairs of names. */
interface Layout {
  teams: string[];
  depends_on: string[][];
}

async function readLayout(tx: Tx, topology: Topology): Promise<Layout> {
  const members = await memberNodes(tx, topology.id).select(["nodes.id", "name"]).execute();
  const names = new Map(members.map(({ id, name }) => [id, name]));
  const edges = await readEdges(tx, topology.id);
  const pairs = edges.map(({ source_id, target_id }) =>
    [source_id, target_id].map((id) => names.get(id) ?? ""),
  );
  return { teams: [...names.values()].sort(), depends_on: pairs.sort() };
}

function layoutInFile(file: Staffing, listed: string[]): Layout {
  const teams = [...new Set(listed)].sort();
  const pairs = teams.flatMap((name) =>
    [...new Set(own(file.teams, name)?.depends_on)]
      .filter((other) => teams.includes(other))
      .map((other) => [name, other]),
  );
  return { teams, depends_on: pairs.sort() };
}

const idsByName = async (rows: { execute(): Promise<{ id: number; name: string }[]> }) => {
  const ids = new Map((await rows.execute()).map(({ id, name }) => [name, id]));
  return (name = "") => ids.get(name) ?? 0;
};

async function layOut(tx: Tx, topology: Topology, { teams, depends_on }: Layout): Promise<void> {
  const idOf = await idsByName(liveNodes(tx, WORKSPACE).select(["id", "name"]));
  const members = await memberNodes(tx, topology.id).select(["nodes.id", "name"]).execute();
  await removeMembers(
    tx,
    topology,
    members.filter(({ name }) => !teams.includes(name)).map(({ id }) => id),
  );
  await addMembers(tx, topology, teams.map(idOf));
  for (const { id } of await readEdges(tx, topology.id)) await deleteEdge(tx, topology, id);
  for (const [source, target] of depends_on) {
    const ends = { source_id: idOf(source), target_id: idOf(target) };
    await insertEdge(tx, topology, { ...EdgeKind.parse({}), ...ends, description: null });
  }
}

async function applyTopologies(tx: Tx, file: Staffing, before: Posts): Promise<Change[]> {
  const had = staffIn(before, "topologies");
  const stored = [];
  for (const row of await liveTopologies(tx, WORKSPACE).selectAll().execute()) {
    const layout = row.managed && (await readLayout(tx, row));
    stored.push({
      ...row,
      value: { ...layout, description: row.description, supervisor: had(row.name).supervisor },
    });
  }
  const wanted = Object.entries(file.topologies).map(
    ([name, { teams, description = null, supervisor }]) =>
      [name, { ...layoutInFile(file, teams), description, supervisor }] as const,
  );
  return reconcile("topology", stored, Object.fromEntries(wanted), {
    async create(name, { description, ...layout }) {
      const id = await bringBack(tx, "topology", name);
      const topology = id
        ? await updateTopology(tx, await getTopology(tx, WORKSPACE, id), { description })
        : await insertTopology(tx, WORKSPACE, { name, description, managed: true });
      return layOut(tx, topology, layout);
    },
    update: async (row, { description, ...layout }) =>
      layOut(tx, await updateTopology(tx, row, { description }), layout),
  });
}

async function fillPosts(
  tx: Tx,
  posts: Post[],
  filled: Awaited<ReturnType<typeof filledPosts>>,
): Promise<void> {
  const agentId = await idsByName(liveAgents(tx, WORKSPACE).select(["id", "name"]));
  const nodeId = await idsByName(liveNodes(tx, WORKSPACE).select(["id", "name"]));
  const topologyId = await idsByName(liveTopologies(tx, WORKSPACE).select(["id", "name"]));
  const kept = new Map(filled.map((post) => [keyOf(post), post.member]));
  const retired = await retiredMembers(tx).where("agent_bound.managed", "=", true).execute();
  for (const post of posts) {
    const { section, entity, agent, role } = post;
    const end = section === "teams" ? ofNode(nodeId(entity)) : ofTopology(topologyId(entity));
    // The binding that it had before its team was retired still owns its tasks.
    const former = retired.find(
      ({ name, entity_type, entity_id, hierarchy_level }) =>
        name === agent &&
        hierarchy_level === post.level &&
        entity_type === end.entity_type &&
        entity_id === end.entity_id,
    );
    if (former) await restoreBinding(tx, former);
    const member =
      kept.get(keyOf(post)) ??
      (await bind(tx, WORKSPACE, { ...end, agent_id: agentId(agent), role, managed: true }));
    if (member.role !== role) await changeRole(tx, member, role);
    // A binding that was made over the API becomes the file's once the file declares it.
    if (!member.managed) await markBindings(tx, [member], { managed: true });
  }
}

/** Makes agents, teams and topologies what the file says. Bindings go first and come last, so that levels can change. */
export async function applyStaffing(tx: Tx, file: Staffing): Promise<Change[]> {
  const [before, after] = [await filledPosts(tx), postsIn(file)];
  const retired = await retireEntities(tx, file);
  const staying = new Set(after.map(keyOf));
  for (const post of before) if (!staying.has(keyOf(post))) await unbind(tx, post.member);
  const changes = [
    ...(await applyAgents(tx, file)),
    ...(await applyNodes(tx, file, before, after)),
    ...(await applyTopologies(tx, file, before)),
    ...retired,
  ];
  await fillPosts(tx, after, before);
  changes.push(...(await restoreLinks(tx)));
  // Members that joined over the API hold the file's roles too.
  for (const { kind, name, keys } of changes) {
    if (kind !== "team" || !keys.includes("roles")) continue;
    const team = await withMembers(tx, await nodeNamed(tx, WORKSPACE, name));
    requireRolesKept(team, team.roles);
  }
  return changes;
}
