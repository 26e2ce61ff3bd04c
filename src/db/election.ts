import { randomUUID } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import { later, systemClock } from "../lib/clock.ts";
import { type Repeating, repeat } from "../lib/repeat.ts";
import { sameJson } from "../lib/tree.ts";
import type { Core } from "./core.ts";
import type { Db } from "./database.ts";
import { hasLapsed, inSeconds } from "./holds.ts";

declare module "./database.ts" {
  interface Tables {
    /** Which process has each role that only one may have. A dead one's turn lapses. */
    leaders: { role: string; holder: string; held_until: Date };
  }
}

const RENEW_MS = 2000;
const IDLE_MS = 60_000;
const TERM_SECONDS = 10;
const TERM = inSeconds(TERM_SECONDS);

async function claimRoles(db: Db, holder: string, roles: string[]): Promise<string[]> {
  if (roles.length === 0) return [];
  const held = await db
    .insertInto("leaders")
    .values(roles.toSorted().map((role) => ({ role, holder, held_until: TERM })))
    .onConflict((taken) =>
      taken
        .column("role")
        .doUpdateSet({ holder, held_until: TERM })
        .where((eb) => eb("leaders.holder", "=", holder).or(hasLapsed("leaders.held_until", TERM_SECONDS))),
    )
    .returning("role")
    .execute();
  return held.map(({ role }) => role);
}

interface Candidacy<Settings> {
  /** The roles that want a leader now. One whose settings change is begun again. */
  roles(): Promise<[role: string, settings: Settings][]>;
  /** Does a role's work until the signal aborts. */
  lead(settings: Settings, signal: AbortSignal): Promise<void>;
}

/** Has this process lead whichever of the roles no other does. */
export function standForElection<Settings>(
  { punctualDb: db, log }: Pick<Core, "punctualDb" | "log">,
  { roles, lead }: Candidacy<Settings>,
): Repeating {
  const holder = randomUUID();
  const leading = new Map<string, { settings: Settings; stop: AbortController }>();
  const unfinished = new Set<Promise<void>>();

  function leadOnly(won: Map<string, Settings>): void {
    for (const [role, { settings, stop }] of leading) {
      if (sameJson(settings, won.get(role))) continue;
      stop.abort();
      leading.delete(role);
    }
    for (const [role, settings] of won) {
      if (leading.has(role)) continue;
      const stop = new AbortController();
      const work = lead(settings, stop.signal).finally(() => unfinished.delete(work));
      unfinished.add(work);
      leading.set(role, { settings, stop });
    }
  }

  // Turns are judged by the database's time, so this loop ignores the product's clock.
  const loop = repeat({ name: "election", clock: systemClock, log, everyMs: IDLE_MS }, async () => {
    const soon = later(systemClock.now(), RENEW_MS);
    try {
      const wanted = await roles();
      const won = await claimRoles(
        db,
        holder,
        wanted.map(([role]) => role),
      );
      leadOnly(new Map(wanted.filter(([role]) => won.includes(role))));
      return wanted.length > 0 ? soon : undefined;
    } catch (err) {
      log.debug({ err }, "This process steps down until its turn can be renewed.");
      leadOnly(new Map());
      return soon;
    }
  });

  return {
    nudge: loop.nudge,
    async stop() {
      await loop.stop();
      const hasLed = leading.size > 0;
      leadOnly(new Map());
      await Promise.all(unfinished);
      if (hasLed) await db.deleteFrom("leaders").where("holder", "=", holder).execute();
    },
  };
}

/** Whether some process has the role now. */
export const isLed = (role: RawBuilder<string>) =>
  sql<boolean>`exists (select from leaders where role = ${role} and held_until > now())`;
