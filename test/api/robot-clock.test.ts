import { expect, test } from "vitest";
import { says } from "../support/model.ts";
import { startWatchbill } from "../support/ship.ts";

test("a clock given over the API fires unless autonomous_mode says otherwise", async () => {
  const ship = await startWatchbill({ script: () => says("Done.") });
  const plan = [{ executor_type: "assistant", executor_id: "scout", description: "Look." }];
  const clock = { cron: "0 9 * * *", tz: "UTC" };
  const create = (member_id, robot_config, more) =>
    ship.ok("POST", "/v1/robots", { member_id, display_name: member_id, robot_config, ...more });
  await create("made", { plan, clock });
  await create("off", { plan, clock }, { autonomous_mode: false });
  await create("edited", { plan });
  for (const id of ["edited", "off"])
    await ship.ok("PUT", `/v1/robots/${id}`, { bio: "Edited.", robot_config: { clock } });

  await ship.setTime("2027-01-11T09:00:00Z");
  await ship.settle();
  const { data } = await ship.get("/v1/executions");
  expect(data.map(({ member_id }) => member_id).sort()).toEqual(["edited", "made"]);
});
