import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apiOf } from "../support/api.ts";
import { watchbill } from "../support/binary.ts";
import { manualClock } from "../support/clock.ts";
import { dumpDatabase } from "../support/database.ts";
import { createProject, TOKEN } from "../support/project.ts";
import { clientFor } from "../support/sdk.ts";
import { serveProject, startWatchbill } from "../support/ship.ts";

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const statusWith = async ({ url }, headers, method = "GET") =>
  (await fetch(`${url}/v1/session`, { method, headers })).status;

async function cookieFrom({ url }, path, token) {
  const response = await fetch(url + path, { method: "POST", headers: bearer(token) });
  return response.headers.getSetCookie()[0].split(";")[0];
}

test("the sign-in link's cookie is no token, and signing out ends it", async () => {
  const ship = await startWatchbill();
  const cookie = await cookieFrom(ship, "/v1/session/link", ship.server.signInUrl.split("code=")[1]);
  const other = await cookieFrom(ship, "/v1/session", TOKEN);
  const key = cookie.split("=")[1];
  expect(await statusWith(ship, { cookie })).toBe(200);
  expect(await statusWith(ship, bearer(key))).toBe(401);
  expect(await dumpDatabase(ship.databaseUrl)).not.toContain(key);

  await statusWith(ship, { cookie }, "DELETE");
  expect(await statusWith(ship, { cookie })).toBe(401);
  expect(await statusWith(ship, { cookie: other })).toBe(200);
  expect(await statusWith(ship, { cookie: `__Host-access_token=${TOKEN}` })).toBe(200);
});

test("a session outlives a restart, and ends with its token or after 30 days", async () => {
  const first = await startWatchbill();
  const ann = await clientFor(first, "ann", "lab");
  const hers = { cookie: await cookieFrom(first, "/v1/session", ann.token) };
  const his = { cookie: await cookieFrom(first, "/v1/session", TOKEN) };
  const [{ id }] = (await ann.listTokens()).data;
  const ship = await first.restart();
  expect(await statusWith(ship, hers)).toBe(200);
  await ship.ok("DELETE", `/v1/tokens/${id}`);
  expect([await statusWith(ship, hers), await statusWith(ship, his)]).toEqual([401, 200]);
  await ship.advance(30 * 86_400_000);
  expect(await statusWith(ship, his)).toBe(401);
});

/** A server whose first token is its data folder's. */
async function serveWithKeptToken(project) {
  const ship = await serveProject(
    { ...project, env: { ...project.env, WATCHBILL_TOKEN: "" } },
    manualClock(0),
  );
  const token = readFileSync(join(project.dataDir, "token"), "utf8").trim();
  return { ...ship, ...apiOf(ship.url, project, token), token };
}

const revokeFirstToken = async (ship) =>
  ship.ok("DELETE", `/v1/tokens/${(await ship.get("/v1/tokens")).data[0].id}`);

test.for([
  ["revoked", revokeFirstToken],
  ["deleted", ({ dataDir }) => rmSync(join(dataDir, "token"))],
])(
  "when the data folder's token is %s, the next start makes another and the old one fails",
  async ([, end]) => {
    const project = await createProject();
    const before = await serveWithKeptToken(project);
    await end(before);
    await before.stop();
    const after = await serveWithKeptToken(project);
    expect(await statusWith(after, bearer(before.token))).toBe(401);
    expect(await statusWith(after, bearer(after.token))).toBe(200);
  },
);

test("servers on one database keep each other's first tokens", async () => {
  const project = await createProject();
  const one = await serveWithKeptToken(project);
  const two = await serveWithKeptToken({ ...project, dataDir: join(project.folder, "two") });
  expect([await statusWith(two, bearer(one.token)), await statusWith(one, bearer(two.token))]).toEqual([
    200, 200,
  ]);
});

test("a revoked WATCHBILL_TOKEN is not put back by a restart, and a new value works", async () => {
  const first = await startWatchbill();
  await revokeFirstToken(first);
  const second = await first.restart();
  expect(await statusWith(second, bearer(TOKEN))).toBe(401);
  second.env.WATCHBILL_TOKEN = "another-token-1";
  expect(await statusWith(await second.restart(), bearer("another-token-1"))).toBe(200);
});

test("token create asks which workspace, and makes nothing meanwhile", async () => {
  const ship = await startWatchbill();
  expect(await watchbill(ship, "token", "create", "--user", "carol")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--workspace default"),
  });
  expect((await ship.get("/v1/tokens")).total).toBe(1);
});
