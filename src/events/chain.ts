import { sql } from "kysely";
import { z } from "zod";
import type { Core, Tx } from "../db/core.ts";
import { notFound } from "../lib/errors.ts";
import { EventId } from "./envelope.ts";
import { knownIds } from "./publish.ts";

declare module "../db/database.ts" {
  interface Tables {
    event_links: Link & { workspace_id: string };
  }
}

interface Link {
  parent: string;
  child: string;
}

const MAX_DEPTH = 100;
const MAX_LINKS = 10_000;

const Ids = z.array(z.string());

/** Id lists that leave out the event itself, causes first. */
export const Chain = z.object({
  event_id: z.string(),
  parents: Ids,
  children: Ids,
  ancestors: Ids,
  descendants: Ids,
  has_more: z.boolean().describe("The chain reached a limit, and may go on."),
});
export type Chain = z.infer<typeof Chain>;

/** The links reached by going from each `from` to its `to`, a level at a time. */
async function walk(
  { db }: Core,
  workspaceId: string,
  start: string,
  from: keyof Link,
  to: keyof Link,
): Promise<{ links: Link[]; isCut: boolean }> {
  const seen = new Set([start]);
  const links: Link[] = [];
  let level = [start];
  for (let depth = 0; depth < MAX_DEPTH && level.length > 0 && links.length < MAX_LINKS; depth++) {
    const found = await db
      .selectFrom("event_links as links")
      .leftJoin("events", (join) =>
        join
          .onRef("events.event_id", "=", `links.${to}`)
          .onRef("events.workspace_id", "=", "links.workspace_id"),
      )
      .select(["parent", "child"])
      .where("links.workspace_id", "=", workspaceId)
      .where(sql<boolean>`${sql.ref(from)} = any(${level}::uuid[])`)
      .orderBy("events.seq", (order) => order.asc().nullsFirst())
      .limit(MAX_LINKS - links.length)
      .execute();
    links.push(...found);
    level = [...new Set(found.map((link) => link[to]))].filter((id) => !seen.has(id));
    for (const id of level) seen.add(id);
  }
  return { links, isCut: level.length > 0 };
}

/** Orders ids so that each comes after its causes among them. A cycle is cut where it is met. */
function causesFirst(ids: string[], links: Link[]): string[] {
  const parents = new Map(ids.map((id): [string, string[]] => [id, []]));
  for (const { parent, child } of links) parents.get(child)?.push(parent);
  const ordered: string[] = [];
  const stack = ids.toReversed().map((id) => ({ id, expanded: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const causes = parents.get(top.id);
    if (top.expanded) ordered.push(top.id);
    else if (causes) {
      parents.delete(top.id);
      stack.push(
        { id: top.id, expanded: true },
        ...causes.toReversed().map((id) => ({ id, expanded: false })),
      );
    }
  }
  return ordered;
}

export async function readAncestors(core: Core, workspaceId: string, id: string): Promise<string[]> {
  const { links } = await walk(core, workspaceId, id, "child", "parent");
  return [...new Set(links.map(({ parent }) => parent))];
}

export async function readChain(core: Core, workspaceId: string, given: string): Promise<Chain> {
  const id = EventId.safeParse(given).data;
  const walks = id
    ? await Promise.all([
        walk(core, workspaceId, id, "child", "parent"),
        walk(core, workspaceId, id, "parent", "child"),
      ])
    : [];
  const [up = [], down = []] = walks.map(({ links }) => links);
  if (!id || (down.length === 0 && (await knownIds(core, workspaceId, [id])).size === 0)) {
    throw notFound({
      code: "event_not_found",
      message: `No event has the id "${given}" or names it as a cause.`,
    });
  }
  const list = (links: Link[], end: keyof Link, all: Link[]) =>
    causesFirst(
      [...new Set(links.map((link) => link[end]))].filter((each) => each !== id),
      all,
    );
  return {
    event_id: id,
    parents: list(
      up.filter(({ child }) => child === id),
      "parent",
      up,
    ),
    children: list(
      down.filter(({ parent }) => parent === id),
      "child",
      down,
    ),
    ancestors: list(up, "parent", up),
    descendants: list(down, "child", down),
    has_more: walks.some(({ isCut }) => isCut),
  };
}

/** Makes the links again from the log, and gives their number. */
export async function rebuildLinks({ db }: Tx): Promise<number> {
  await db.deleteFrom("event_links").execute();
  const { numAffectedRows } = await sql`
    insert into event_links
    select workspace_id, cause::uuid, event_id from events, jsonb_array_elements_text(envelope->'correlation_ids') cause
    on conflict do nothing`.execute(db);
  return Number(numAffectedRows);
}
