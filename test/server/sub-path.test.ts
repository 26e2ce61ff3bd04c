import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tokenFor } from "../../src/cli/token-for.ts";
import { createClient } from "../../src/sdk/index.ts";
import { watchbill } from "../support/binary.ts";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot, TOKEN, tempFolder } from "../support/project.ts";
import { startProxy } from "../support/proxy.ts";
import { startWatchbill } from "../support/ship.ts";

test.each([
  ["takes /bots off", { prefix: "/bots" }],
  ["passes /bots on", { prefix: "/bots", keepsPrefix: true }],
  ["takes off /robots, which is a page's name too", { prefix: "/robots" }],
])("behind a proxy that %s, the command line, the SDK, links and pages work", async (_, options) => {
  const proxy = await startProxy(options);
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: [callsTool("attach_file", { title: "boats.csv", content: "Oslo,9" }), says("Nine boats.")],
    env: { WATCHBILL_URL: `${proxy.url}/` },
  });
  proxy.target = ship.url;

  // With no data folder, so that it cannot go round the proxy.
  const elsewhere = { ...ship, dataDir: join(tempFolder(), "none") };
  expect((await watchbill(elsewhere, "run", "bot", "--url", proxy.url)).stdout).toContain("Nine boats.");
  expect((await createClient({ url: proxy.url, token: TOKEN }).getSession()).role).toBe("admin");

  await ship.sent();
  const [{ file }] = ship.receiver.accepted[0].data.attachments;
  expect(file).toContain(`${proxy.url}/v1/attachments/`);
  expect(await (await fetch(file)).text()).toBe("Oslo,9");
  const { servers } = await (await fetch(`${proxy.url}/openapi.json`)).json();
  expect(new URL(servers[0].url, proxy.url).href).toBe(proxy.url);

  for (const page of [`${proxy.url}/`, `${proxy.url}/robots/bot/runs`, `${ship.url}/robots/bot/`]) {
    const [, script] = /src="([^"]+)"/.exec(await (await fetch(page)).text());
    expect((await fetch(new URL(script, page))).headers.get("content-type")).toContain("javascript");
  }
  expect(proxy.strays).toEqual([]);
});

test("over HTTPS under a sub-path, the cookie is kept to that path; a prefix that is no path is ignored", async () => {
  const ship = await startWatchbill();
  const session = (method, prefix, headers) =>
    fetch(`${ship.url}/v1/session`, {
      method,
      headers: { "x-forwarded-proto": "https", "x-forwarded-prefix": prefix, ...headers },
    });
  const signIn = async (prefix) =>
    (await session("POST", prefix, { authorization: `Bearer ${TOKEN}` })).headers.get("set-cookie");

  const set = await signIn("/bots");
  expect(set).toMatch(/^__Secure-access_token=.*; Path=\/bots; HttpOnly; Secure/);
  const cookie = `__Host-access_token=of-another-program; ${set.split(";")[0]}`;
  expect((await session("DELETE", "/bots", { cookie })).headers.get("set-cookie")).not.toContain("__Host-");
  expect((await session("GET", "/bots", { cookie })).status).toBe(401);

  for (const prefix of ["//example.com", '/"><b>', "/a; Domain=example.com"]) {
    expect(await signIn(prefix)).toMatch(/^__Host-access_token=.*; Path=\/; /);
    const page = await fetch(ship.url, { headers: { "x-forwarded-prefix": prefix } });
    expect(await page.text()).toContain('src="./assets/');
  }
});

test("the token in .env for one path of a host is not sent to another", () => {
  const folder = tempFolder();
  writeFileSync(join(folder, ".env"), "WATCHBILL_URL=https://example.com/bots/\n");
  const settings = {
    configPath: join(folder, "watchbill.yaml"),
    dataDir: folder,
    env: {},
    variables: { WATCHBILL_TOKEN: TOKEN },
  };
  expect(tokenFor(settings, "https://example.com/bots")).toBe(TOKEN);
  expect(() => tokenFor(settings, "https://example.com/wiki")).toThrow("was not sent");
});
