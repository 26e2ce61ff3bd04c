import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findBreaks, unexplained } from "./breaks.ts";
import { RELEASES, ROOT, readRecord } from "./records.ts";
import { parseSurface, readSurface } from "./surface.ts";

const recorded = (release) => parseSurface(readRecord(release, "surface.jsonl"));

test("nothing that a release offered is removed or narrowed without an upgrade step", async () => {
  const today = await readSurface(ROOT);
  const changelog = readFileSync(join(ROOT, "CHANGELOG.md"), "utf8");
  expect(RELEASES).toContain("0.1.0");
  for (const release of RELEASES)
    expect(unexplained(findBreaks(recorded(release), today), changelog, release)).toEqual([]);
});

function breaksAfter(change) {
  const [before, after] = [0, 1].map(() => recorded("0.1.0"));
  change(after);
  return findBreaks(before, after);
}

const newToken = ({ requests }) => requests["POST /v1/tokens"].properties.body.properties["application/json"];
const robotKeys = ({ config }) => config.robots.additionalProperties.properties;

test.for([
  ["GET /v1/tokens is gone", (s) => delete s.requests["GET /v1/tokens"]],
  ["GET /v1/tokens: page is gone", (s) => delete s.requests["GET /v1/tokens"].properties.page],
  ["POST /v1/tokens: workspace is now required", (s) => newToken(s).required.push("workspace")],
  ["POST /v1/tokens: role has lost the value member", (s) => newToken(s).properties.role.enum.pop()],
  [
    "POST /v1/tokens: user has a tighter maxLength",
    (s) => Object.assign(newToken(s).properties.user, { maxLength: 5 }),
  ],
  ["Session: operator is gone", (s) => delete s.schemas.Session.properties.operator],
  ["Session: operator is now optional", (s) => s.schemas.Session.required.pop()],
  [
    "Session: user has another type",
    (s) => Object.assign(s.schemas.Session.properties.user, { type: ["string", "null"] }),
  ],
  ["robots: quota is gone", (s) => delete robotKeys(s).quota],
  [
    "robots: quota.max has a tighter maximum",
    (s) => Object.assign(robotKeys(s).quota.properties.max.anyOf[0], { maximum: 9 }),
  ],
  [
    "channels: app_token is gone",
    (s) => s.config.channels.additionalProperties.oneOf.map((each) => delete each.properties.app_token),
  ],
  ["events dead is gone", (s) => delete s.commands["events dead"]],
  ["run: --preview is gone", (s) => delete s.commands.run.properties["--preview"]],
  ["serve: --role has lost the value all", (s) => s.commands.serve.properties["--role"].enum.pop()],
  [
    "backup: argument 1 is now required",
    (s) => Object.assign(s.commands.backup, { required: ["argument 1"] }),
  ],
  ["WATCHBILL_CONCURRENCY is gone", (s) => delete s.variables.WATCHBILL_CONCURRENCY],
  ["robot.paused is gone", (s) => delete s.events["robot.paused"]],
  ["watchbill/sdk: Robot is gone", (s) => delete s.exports["watchbill/sdk"].properties.Robot],
  ["watchbill/events: consume is gone", (s) => delete s.exports["watchbill/events"].properties.consume],
  ["createClient: getStatus is gone", (s) => delete s.exports.createClient.properties.getStatus],
])("the check finds that %s", ([what, change]) => {
  expect(breaksAfter(change).map((each) => each.what)).toEqual([what]);
});

test("adding and widening are no breaks", () => {
  const breaks = breaksAfter((surface) => {
    newToken(surface).properties.note = { type: "string" };
    newToken(surface).properties.role.enum.push("guest");
    newToken(surface).required = [];
    robotKeys(surface).quota.properties.max = { anyOf: [{ type: "number" }, { type: "string" }] };
    surface.schemas.Session.properties.since = { type: "string" };
    surface.schemas.Session.required.push("since");
  });
  expect(breaks).toEqual([]);
});

test("a break passes only if one upgrade step since the release names it", () => {
  const breaks = breaksAfter((surface) => delete surface.commands.run.properties["--preview"]);
  const left = (changelog) => unexplained(breaks, changelog, "0.1.0");
  const step = "- `run --preview` is now `try`.\n";

  expect(left(`## Unreleased\n\n### Upgrading\n\n${step}\n## 0.1.0\n`)).toEqual([]);
  for (const changelog of [
    `## Unreleased\n\n### Upgrading\n\n### Changed\n\n${step}`,
    `## Unreleased\n\n## 0.1.0\n\n### Upgrading\n\n${step}`,
    "## Unreleased\n\n### Upgrading\n\n- `run` is faster.\n- `--preview` is safer.\n",
    "## Unreleased\n\n### Upgrading\n\n- Use `run --preview-all`.\n",
  ])
    expect(left(changelog)).toEqual([
      "run: --preview is gone. Undo that, or name `run` and `--preview` in an upgrade step.",
    ]);
});
