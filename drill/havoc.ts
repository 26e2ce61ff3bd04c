import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for others to take over its work, so that it wakes as a stale owner. */
const FREEZE_MS = 17_000;
const ROUND_MS = 24_000;

/**
 * In each round one server is frozen and another killed while it is, and PostgreSQL crashes.
 * The seed picks which and when. Gives the strikes.
 */
export async function wreakHavoc(fleet, chance, lastsMs, say) {
  const strikes = [];
  async function strike(kind, server, afterMs, act) {
    await sleep(afterMs);
    say(server ? `${kind} ${server.name}` : "crash PostgreSQL");
    await act();
    strikes.push({ kind, server: server?.name });
  }
  const between = (least, most) => least + chance() * (most - least);

  for (let elapsed = 0; elapsed < lastsMs; elapsed += ROUND_MS) {
    const servers = [...fleet.servers];
    const pick = () => servers.splice(Math.floor(chance() * servers.length), 1)[0];
    const [frozen, killed, killedLater] = [pick(), pick(), pick()];
    const downMs = between(500, 2500);
    await Promise.all([
      strike("freeze", frozen, between(3000, 4000), async () => {
        frozen.signal("SIGSTOP");
        await sleep(FREEZE_MS);
        frozen.signal("SIGCONT");
      }),
      strike("kill", killed, between(5000, 9000), () => killed.signal("SIGKILL")),
      strike("kill", killedLater, between(21_000, 24_000), () => killedLater.signal("SIGKILL")),
      // Not while the frozen one sleeps in every round, for losing its connections would disarm it.
      strike(
        "database",
        undefined,
        elapsed % (2 * ROUND_MS) ? between(10_000, 14_000) : between(22_000, 23_000),
        () => fleet.crashDatabase(downMs),
      ),
      sleep(ROUND_MS),
    ]);
  }
  return strikes;
}
