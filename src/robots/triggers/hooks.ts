import { createHmac } from "node:crypto";
import { sql } from "kysely";
import { matchesSecret } from "../../access/proofs.ts";
import { batchedByServer } from "../../db/batching.ts";
import type { Core } from "../../db/core.ts";
import { transactInTurn } from "../../db/shared-transactions.ts";
import { lockRobot, type Robot, toRobot } from "../definition/store.ts";
import { type EventOutcome, type IncomingEvent, offerEvent } from "./events.ts";
import { listensTo } from "./match.ts";

/** How a sender shows that it knows an entry's secret. */
interface Proof {
  bearer?: string;
  /** GitHub's `X-Hub-Signature-256`, over `body`. */
  signature?: string;
  body: Uint8Array;
}

function proves({ bearer, signature, body }: Proof, secret: string): boolean {
  return (
    matchesSecret(bearer, secret) ||
    matchesSecret(signature, `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`)
  );
}

const entriesOpenedBy = (core: Core, { fields, spec }: Robot, source: string, proof: Proof) =>
  spec.robot_config.events.filter((entry, at) => {
    const secret =
      listensTo(entry, source) && core.vault.reveal(fields.robot_config?.events?.[at]?.secret ?? "").trim();
    return secret && proves(proof, secret);
  });

const MAX_LOOKED_UP = 500;

const findHooked = batchedByServer(MAX_LOOKED_UP, async (db, memberIds: string[]) => {
  const rows = await db
    .selectFrom("robots")
    .selectAll()
    .where(sql<boolean>`member_id = any(${[...new Set(memberIds)]})`)
    .where("deleted_at", "is", null)
    .execute();
  return memberIds.map((memberId) => rows.find(({ member_id }) => member_id === memberId));
});

/**
 * Offers an event to the entries whose secret its sender knows. Gives nothing if there are none.
 * A burst to one robot waits in memory, not on the connections that other robots need.
 */
export async function offerWithSecret(
  core: Core,
  memberId: string,
  event: IncomingEvent,
  proof: Proof,
): Promise<EventOutcome | undefined> {
  const row = await findHooked(core, memberId);
  // Checked before the lock is taken, so that a stranger cannot hold the robot up.
  const entries = row ? entriesOpenedBy(core, toRobot(row), event.source, proof) : [];
  if (!row || entries.length === 0) return undefined;
  return transactInTurn(core, `hook ${row.id}`, async (tx) =>
    offerEvent(tx, await lockRobot(tx, row.id), { ...event, entries }),
  );
}
