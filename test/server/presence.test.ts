import { expect, test } from "vitest";
import { announce, findServer } from "../../src/server/presence.ts";
import { startHttp } from "../support/http.ts";
import { startWatchbill } from "../support/ship.ts";
import { never } from "../support/until.ts";

test("what has a dead server's port is not taken for it, even if it repeats what that server said", async () => {
  const ship = await startWatchbill();
  const silent = await startHttp(never);
  const withdraw = announce(ship.dataDir, { url: silent.url, configPath: "", localKey: "an old key" });
  const presence = await findServer(ship.dataDir);
  expect(presence.url).toBe(ship.url);
  withdraw();

  const said = await (await fetch(`${ship.url}/healthz`)).text();
  await ship.stop();
  const successor = await startHttp(() => said);
  announce(ship.dataDir, { ...presence, url: successor.url });
  expect(await findServer(ship.dataDir)).toBeUndefined();
  expect(successor.requests).toHaveLength(1);
});
