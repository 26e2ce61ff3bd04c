import type { Core } from "../db/core.ts";

declare module "../db/database.ts" {
  interface Tables {
    /** It has its one row while the server goes on with an older config than the file's. */
    config_refusal: { id: number; since: Date };
  }
}

export async function noteConfigRefused(core: Core): Promise<void> {
  await core.db
    .insertInto("config_refusal")
    .values({ id: 1, since: core.clock.now() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function noteConfigApplied(core: Core): Promise<void> {
  await core.db.deleteFrom("config_refusal").execute();
}
