import { randomUUID } from "node:crypto";
import { type Generated, sql } from "kysely";
import { batchedByServer } from "../db/batching.ts";
import type { Core } from "../db/core.ts";
import type { Db } from "../db/database.ts";
import { unauthorized } from "../lib/errors.ts";
import type { Actor } from "./actor.ts";
import { sha256 } from "./proofs.ts";

export type TokenSource = "environment" | "data_folder" | "created";

declare module "../db/database.ts" {
  interface Tables {
    tokens: {
      id: string;
      hash: string;
      user_id: string;
      workspace_id: string;
      source: TokenSource;
      created_at: Date;
      revoked_at: Date | null;
      /** For a first token, the id of the data folder whose server last started with it. */
      folder: string | null;
      /** Ended by a newer first token, and not by a person. */
      superseded: Generated<boolean>;
    };
  }
}

/** A user, whose id it carries, has lost a token or changed role. Their streams end, to be opened afresh. */
export const ACCESS_CHANGED = "access.changed";

export const newTokenId = () => `tok_${randomUUID().slice(0, 13)}`;

export const hashOf = (token: string) => sha256(token).toString("hex");

const MAX_LOOKED_UP = 200;

/** The tokens that work, each as its actor. */
export const tokenActors = (db: Db) =>
  db
    .selectFrom("tokens")
    .innerJoin("memberships", (join) =>
      join
        .onRef("memberships.user_id", "=", "tokens.user_id")
        .onRef("memberships.workspace_id", "=", "tokens.workspace_id"),
    )
    .select(["tokens.user_id as userId", "tokens.workspace_id as workspaceId", "memberships.role"])
    .where("tokens.revoked_at", "is", null);

async function actorsOf(db: Db, hashes: string[]): Promise<(Actor | undefined)[]> {
  const rows = await tokenActors(db)
    .select("tokens.hash")
    .where(sql<boolean>`tokens.hash = any(${[...new Set(hashes)]})`)
    .execute();
  const actors = new Map(rows.map(({ hash, ...actor }) => [hash, actor]));
  return hashes.map((hash) => actors.get(hash));
}

const lookUp = batchedByServer(MAX_LOOKED_UP, actorsOf);

/** Requests that arrive together share a query. Nothing is cached, so a revoked token fails at once. */
export async function authenticate(core: Core, token: string | undefined): Promise<Actor> {
  const actor = token && (await lookUp(core, hashOf(token)));
  if (actor) return actor;
  throw unauthorized({
    code: "invalid_token",
    message: token ? "This token is not valid." : "This needs a token.",
    fix: "Send one as Authorization: Bearer, or give a command WATCHBILL_TOKEN. The first is the server's own WATCHBILL_TOKEN, or else in the file `token` in its data folder.",
  });
}
