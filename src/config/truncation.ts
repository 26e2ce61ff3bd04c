import type { ColumnType } from "kysely";
import type { Tx } from "../db/core.ts";
import type { JsonText } from "../db/database.ts";
import { invalid } from "../lib/errors.ts";
import { asLiteral } from "../lib/variables.ts";
import type { Retention } from "../maintenance/retention.ts";
import type { Change } from "./difference.ts";
import type { Config } from "./load.ts";

declare module "../db/database.ts" {
  interface Tables {
    /** The text of the last file applied, and the settings in it that belong to nothing else. */
    config_file: {
      id: number;
      sealed_text: string;
      retention: ColumnType<Partial<Retention>, never, JsonText<Retention>>;
      value_digests: ColumnType<Record<string, string>, never, JsonText<Record<string, string>>>;
    };
  }
}

/** Taking this many robots off the end of the file at once is more often an accident than an edit. */
const SUSPICIOUS_RETIREMENTS = 3;

/**
 * Half a YAML file is often still valid, and applying it would retire the other half without a
 * word. So a file that is only the start of the last one must not lose much, or end inside a robot.
 */
export async function refuseIfCutShort(tx: Tx, { path, text }: Config, changes: Change[]): Promise<void> {
  const stored = await tx.db.selectFrom("config_file").select("sealed_text").executeTakeFirst();
  const last = stored ? tx.vault.reveal(stored.sealed_text) : "";
  if (last === text) return;
  const robots = (action: Change["action"]) =>
    changes.filter((each) => each.kind === "robot" && each.action === action).length;
  const retired = robots("retired");
  if (
    last.startsWith(text) &&
    (retired >= SUSPICIOUS_RETIREMENTS || (retired > 0 && robots("updated") > 0))
  ) {
    throw invalid({
      code: "invalid_config",
      message: `${path}:${text.trimEnd().split("\n").length}: The file looks cut short: it is the last applied one without its end, and would retire ${retired} of its robots.`,
      fix: 'Restore the rest, or if this is meant, end the file with a line of "...".',
    });
  }
  const sealed_text = tx.vault.seal(asLiteral(text));
  await tx.db
    .insertInto("config_file")
    .values({ id: 1, sealed_text })
    .onConflict((taken) => taken.column("id").doUpdateSet({ sealed_text }))
    .execute();
}

/** For a restore that has lost the key to what is sealed. */
export const CLEAR_CONFIG_TEXT = "update config_file set sealed_text = ''";
