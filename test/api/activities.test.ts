import { expect, test } from "vitest";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

test("a list of activities says when it is cut at its limit", async () => {
  const ship = await startWatchbill({ config: { robots: { bot: simpleRobot() } }, script: [says("Done.")] });
  await ship.run("bot");
  const list = (limit) => ship.get(`/v1/agent/robots/activities?limit=${limit}`);
  expect(await list(1)).toMatchObject({ data: [{ type: "execution.completed" }], has_more: true });
  expect(await list(2)).toMatchObject({ data: [{}, {}], has_more: false });
});
