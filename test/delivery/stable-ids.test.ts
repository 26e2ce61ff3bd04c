import { expect, test } from "vitest";
import { manualClock } from "../support/clock.ts";
import { createDatabase } from "../support/database.ts";
import { failsWith, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { serveProject, startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

test.each([
  ["result", says("Done.")],
  ["notice", failsWith(401)],
])("a run that goes on from a copy of the database sends its %s under the same id", async (type, ending) => {
  const first = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: ({ number }) => (number === 1 ? failsWith(503) : ending),
  });
  const id = await first.trigger("bot");
  await until(async () => (await first.transcript(id)).some(({ retry_at }) => retry_at));
  await first.stop();
  const copy = await createDatabase(new URL(first.databaseUrl.replace("@/", "@host/")).pathname.slice(1));

  for (const DATABASE_URL of [first.databaseUrl, copy]) {
    const project = { ...first, databaseUrl: DATABASE_URL, env: { ...first.env, DATABASE_URL } };
    const ship = await serveProject(project, manualClock(first.clock.now()));
    await ship.endedAfterBackoffs(id);
    await ship.stop();
  }
  expect(first.receiver.accepted).toMatchObject([{ type }, { type }]);
  const [original, repeated] = first.receiver.requests.map(({ headers }) => headers["webhook-id"]);
  expect(repeated).toBe(original);
});
