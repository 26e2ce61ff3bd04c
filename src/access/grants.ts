import { randomUUID } from "node:crypto";
import { z } from "zod";
import { type Core, signalAfterCommit, type Tx, transact } from "../db/core.ts";
import { readPage } from "../db/paging.ts";
import { appendEvent, type ChangeOf } from "../events/append.ts";
import { conflict, invalid, notFound } from "../lib/errors.ts";
import { randomSecret } from "../lib/kept-secret.ts";
import type { Page, PageQuery } from "../lib/page.ts";
import { Name } from "../lib/validation.ts";
import { type Actor, FIRST_ADMIN, isOperator, Role, requireAdmin, requireOperator } from "./actor.ts";
import { ACCESS_CHANGED, hashOf, newTokenId } from "./tokens.ts";

export const NewToken = z.object({
  user: z
    .string()
    .regex(
      /^[\p{L}\p{N}][\p{L}\p{N}_.@+-]{0,99}$/u,
      "Use 1 to 100 letters, digits or . @ + - _, starting with a letter or digit.",
    ),
  workspace: Name.optional().describe("The default is the user's own, whose id is the user's."),
  role: Role.optional().describe(
    "The user's role there, for all their tokens. The default keeps it; a newcomer is a member.",
  ),
});
type NewToken = z.infer<typeof NewToken>;

/** A token as it is shown: whose it is and what it allows. */
export interface Grant {
  id: string;
  user_id: string;
  user: string;
  workspace: string;
  role: Role;
  created_at: Date;
  revoked_at: Date | null;
}

const USER_PREFIX = "usr_";

/** An operator sees every token, another admin those of the workspace, and a member their own. */
function tokensFor(core: Core, actor: Actor) {
  const all = core.db
    .selectFrom("tokens as t")
    .innerJoin("users as u", "u.id", "t.user_id")
    .innerJoin("memberships as m", (join) =>
      join.onRef("m.user_id", "=", "t.user_id").onRef("m.workspace_id", "=", "t.workspace_id"),
    )
    .select([
      "t.id",
      "t.user_id",
      "u.name as user",
      "t.workspace_id as workspace",
      "m.role",
      "t.created_at",
      "t.revoked_at",
    ]);
  if (isOperator(actor)) return all;
  const shared = all.where("t.workspace_id", "=", actor.workspaceId);
  return actor.role === "admin" ? shared : shared.where("t.user_id", "=", actor.userId);
}

export const listTokens = (core: Core, actor: Actor, page: PageQuery): Promise<Page<Grant>> =>
  readPage(tokensFor(core, actor).orderBy("t.created_at", "desc").orderBy("t.id"), page);

async function changeRole(tx: Tx, userId: string, workspaceId: string, role: Role): Promise<void> {
  const changed = await tx.db
    .updateTable("memberships")
    .set({ role })
    .where("user_id", "=", userId)
    .where("workspace_id", "=", workspaceId)
    .where("role", "!=", role)
    .returning("role")
    .executeTakeFirst();
  if (changed) signalAfterCommit(tx, ACCESS_CHANGED, userId);
}

/** Makes the user, the workspace and the membership, as far as they are new. */
async function enrol(tx: Tx, { user, workspace, role }: NewToken) {
  const { id: user_id } = await tx.db
    .insertInto("users")
    .values({ id: USER_PREFIX + randomUUID().slice(-12), name: user })
    .onConflict((known) => known.column("name").doUpdateSet({ name: user }))
    .returning("id")
    .executeTakeFirstOrThrow();
  const workspace_id = workspace ?? user_id;
  if (workspace_id.startsWith(USER_PREFIX) && workspace_id !== user_id)
    throw invalid({
      code: "reserved_name",
      message: `workspace: Names that start with ${USER_PREFIX} are for users' own.`,
    });
  if (role === "member" && user_id === FIRST_ADMIN.userId && workspace_id === FIRST_ADMIN.workspaceId)
    throw conflict({ code: "first_admin", message: `"${user}" is the first admin, and stays an admin.` });
  await tx.db
    .insertInto("workspaces")
    .values({ id: workspace_id })
    .onConflict((known) => known.doNothing())
    .execute();
  await tx.db
    .insertInto("memberships")
    .values({ user_id, workspace_id, role: role ?? (workspace_id === user_id ? "admin" : "member") })
    .onConflict((known) => known.doNothing())
    .execute();
  if (role) await changeRole(tx, user_id, workspace_id, role);
  return { user_id, workspace_id };
}

function report(tx: Tx, change: ChangeOf<"token">, { id, user_id, workspace }: Grant): void {
  appendEvent(tx, { type: `token.${change}`, workspaceId: workspace, payload: { token_id: id, user_id } });
}

/** The token itself is given this once; only its hash is kept. */
export function createToken(core: Core, actor: Actor, wanted: NewToken): Promise<Grant & { token: string }> {
  requireAdmin(actor, "make tokens");
  if (wanted.workspace !== actor.workspaceId) requireOperator(actor, "make tokens for another workspace");
  const token = randomSecret("wb_");
  const id = newTokenId();
  return transact(core, async (tx) => {
    const member = await enrol(tx, wanted);
    await tx.db
      .insertInto("tokens")
      .values({ ...member, id, hash: hashOf(token), source: "created", created_at: tx.now })
      .execute();
    const grant = await tokensFor(tx, actor).where("t.id", "=", id).executeTakeFirstOrThrow();
    report(tx, "created", grant);
    return { ...grant, token };
  });
}

export const revokeToken = (core: Core, actor: Actor, id: string) =>
  transact(core, async (tx): Promise<Grant> => {
    const grant = await tokensFor(tx, actor).where("t.id", "=", id).executeTakeFirst();
    if (!grant)
      throw notFound({
        code: "token_not_found",
        message: "There is no token with this id.",
        fix: "`watchbill token list` shows the ids.",
      });
    // Also for a first token that a newer one has ended, which could otherwise be put back.
    await tx.db
      .updateTable("tokens")
      .set({ revoked_at: grant.revoked_at ?? tx.now, superseded: false })
      .where("id", "=", id)
      .execute();
    if (grant.revoked_at) return grant;
    report(tx, "revoked", grant);
    signalAfterCommit(tx, ACCESS_CHANGED, grant.user_id);
    return { ...grant, revoked_at: tx.now };
  });

/** Makes a user who has no token, such as someone known only from a chat. */
export async function ensureUser(tx: Tx, id: string, name: string): Promise<void> {
  await tx.db
    .insertInto("users")
    .values({ id, name })
    .onConflict((known) => known.doNothing())
    .execute();
}
