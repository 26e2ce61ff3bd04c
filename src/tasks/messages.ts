import type { Generated, Insertable, Selectable } from "kysely";
import type { Tx } from "../db/core.ts";
import { appendEvent } from "../events/append.ts";
import type { Visibility } from "./schema.ts";
import type { Provenance } from "./store.ts";

/** Mail that an agent reads before its next model call: team mail, instructions, feedback. */
interface MessageTable {
  id: Generated<number>;
  workspace_id: string;
  execution_id: string | null;
  team_id: number | null;
  visibility: Generated<Visibility>;
  /** Its reader. With neither this nor a team, every later step of the execution sees it. */
  agent_id: number | null;
  /** In a team, how it was addressed: a name, `leader` or `broadcast`. With no reader it awaits a leader. */
  addressed_to: string | null;
  sender: string;
  type: string;
  body: string;
  created_at: Date;
  read_at: Date | null;
}

declare module "../db/database.ts" {
  interface Tables {
    messages: MessageTable;
  }
}

export type Message = Selectable<MessageTable>;
export type NewMessage = Omit<Insertable<MessageTable>, "created_at">;

export const insertMessage = (tx: Tx, fields: Insertable<MessageTable>) =>
  tx.db.insertInto("messages").values(fields).returningAll().executeTakeFirstOrThrow();

export async function sendMessage(tx: Tx, fields: NewMessage, provenance: Provenance = {}): Promise<Message> {
  const message = await insertMessage(tx, { ...fields, created_at: tx.now });
  const { id, execution_id, team_id, agent_id, sender, type, workspace_id } = message;
  const payload = { message_id: id, execution_id, team_id, agent_id, from: sender, type };
  appendEvent(tx, { ...provenance, type: "message.sent", workspaceId: workspace_id, payload });
  return message;
}

export async function markRead(tx: Tx, messages: Message[]): Promise<void> {
  const ids = messages.map(({ id }) => id);
  await tx.db
    .updateTable("messages")
    .set({ read_at: tx.now })
    .where("id", "in", ids)
    .where("read_at", "is", null)
    .execute();
}

/** Takes a message back unless it has been read, and says whether it did. */
export async function withdrawUnread(tx: Tx, id: number | null): Promise<boolean> {
  const gone = await tx.db
    .deleteFrom("messages")
    .where("id", "=", id)
    .where("read_at", "is", null)
    .executeTakeFirst();
  return gone.numDeletedRows > 0n;
}
