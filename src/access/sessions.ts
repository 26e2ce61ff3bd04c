import { type Core, signalAfterCommit, transact } from "../db/core.ts";
import { later } from "../lib/clock.ts";
import { toMs } from "../lib/duration.ts";
import { unauthorized } from "../lib/errors.ts";
import { randomSecret } from "../lib/kept-secret.ts";
import type { Actor } from "./actor.ts";
import { ACCESS_CHANGED, hashOf, tokenActors } from "./tokens.ts";

declare module "../db/database.ts" {
  interface Tables {
    /** A signed-in browser. It may do what its token may, for as long as that token works. */
    sessions: { hash: string; token_id: string; expires_at: Date };
  }
}

export const SESSION_MS = toMs("30d");
const MAX_SESSIONS_PER_TOKEN = 100;
const PREFIX = "wb_session.";

export const isSessionKey = (text: string) => text.startsWith(PREFIX);

/** Gives the key for a browser to keep, or nothing if the token does not work. Only the key's hash is stored. */
export const openSession = (core: Core, token: string) =>
  transact(core, async (tx) => {
    const grant = await tokenActors(tx.db)
      .select("tokens.id")
      .where("tokens.hash", "=", hashOf(token))
      .executeTakeFirst();
    if (!grant) return undefined;
    const oldest = tx.db
      .selectFrom("sessions")
      .select("hash")
      .where("token_id", "=", grant.id)
      .orderBy("expires_at", "desc")
      .offset(MAX_SESSIONS_PER_TOKEN - 1);
    await tx.db
      .deleteFrom("sessions")
      .where((eb) => eb("expires_at", "<=", tx.now).or("hash", "in", oldest))
      .execute();
    const key = randomSecret(PREFIX);
    await tx.db
      .insertInto("sessions")
      .values({ hash: hashOf(key), token_id: grant.id, expires_at: later(tx.now, SESSION_MS) })
      .execute();
    return key;
  });

export async function actorOfSession({ db, clock }: Core, key: string): Promise<Actor> {
  const actor = await tokenActors(db)
    .innerJoin("sessions as s", "s.token_id", "tokens.id")
    .where("s.hash", "=", hashOf(key))
    .where("s.expires_at", ">", clock.now())
    .executeTakeFirst();
  if (actor) return actor;
  throw unauthorized({ code: "invalid_token", message: "This session has ended.", fix: "Sign in again." });
}

export const endSession = (core: Core, key: string) =>
  transact(core, async (tx) => {
    const ended = await tx.db
      .deleteFrom("sessions")
      .using("tokens")
      .whereRef("tokens.id", "=", "sessions.token_id")
      .where("sessions.hash", "=", hashOf(key))
      .returning("tokens.user_id")
      .executeTakeFirst();
    if (ended) signalAfterCommit(tx, ACCESS_CHANGED, ended.user_id);
  });
