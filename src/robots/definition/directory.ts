import { sql } from "kysely";
import { z } from "zod";
import { type Actor, mayWrite } from "../../access/actor.ts";
import type { Core } from "../../db/core.ts";
import type { Locale } from "../../lib/locale.ts";
import { liveRobots } from "./store.ts";

export const DirectoryEntry = z
  .object({
    member_id: z.string(),
    display_name: z.string(),
    writable: z.boolean().describe("The caller may start it, and steer its runs."),
  })
  .meta({ id: "DirectoryEntry" });

/** A row of `robots`' name, in a language if it has that translation. */
export const robotNameIn = (locale: Locale) =>
  sql<string>`coalesce(nullif(fields->'robot_config'->'i18n'->${locale}::text->>'display_name', ''), fields->>'display_name')`;

/** Every robot of the workspace, without the cost of reading its config or its runs. */
export async function readDirectory(
  core: Core,
  actor: Actor,
  locale: Locale,
): Promise<z.infer<typeof DirectoryEntry>[]> {
  const rows = await liveRobots(core, actor.workspaceId)
    .clearSelect()
    .select(["member_id", "created_by", robotNameIn(locale).as("display_name")])
    .orderBy("member_id")
    .execute();
  return rows.map(({ created_by, ...robot }) => ({ ...robot, writable: mayWrite(actor, created_by) }));
}
