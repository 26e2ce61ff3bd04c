import { type Generated, type Insertable, type Selectable, sql } from "kysely";
import type { Tx } from "../db/core.ts";
import { appendEvent } from "../events/append.ts";
import type { Provenance } from "./store.ts";

/** Mail that an agent reads before its next model call: team mail, instructions, feedback. */
interface MessageTable {
  id: Generated<number>;
  workspace_id: string;
  execution_id: string | null;
  team_id: number | null;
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

export async function sendMessage(tx: Tx, fields: NewMessage, provenance: Provenance = {}): Promise<Message> {
  // Every step's write reads this count back, so a run with no mail never has to ask for any.
  if (fields.execution_id && !fields.team_id) {
    await tx.db
      .updateTable("executions")
      .set({ mail: sql`mail + 1` })
      .where("id", "=", fields.execution_id)
      .execute();
  }
  const message = await tx.db
    .insertInto("messages")
    .values({ ...fields, created_at: tx.now })
    .returningAll()
    .executeTakeFirstOrThrow();
  const { id, execution_id, team_id, agent_id, sender, type, workspace_id } = message;
  const payload = { message_id: id, execution_id, team_id, agent_id, from: sender, type };
  appendEvent(tx, { ...provenance, type: "message.sent", workspaceId: workspace_id, payload });
  return message;
}
