// Applying GitHub's OpenAPI document, and one of its operations against a server on loopback.
import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { localTools } from "../../src/tools/local.ts";
import { ToolDefinitions } from "../../src/tools/schema.ts";
import { callAlone, resultText } from "../../src/tools/tool.ts";
import { report } from "../support/figures.ts";
import { timed, watchHealth } from "../support/watch.ts";

// Fetched here and not installed, since the whole package unpacks to over 400 MB.
const PACKAGE = "@octokit/openapi@24.0.0";
const DOCUMENT = "package/generated/api.github.com.json";

export default async function openapi(bench) {
  const run = (command, ...args) => execFileSync(command, args, { cwd: bench.folder, encoding: "utf8" });
  run("tar", "xzf", run("npm", "pack", PACKAGE, "--silent").trim(), DOCUMENT);
  report("the document", [statSync(join(bench.folder, DOCUMENT)).size / 1e6], "MB");
  const echo = createServer(async (request, response) =>
    response.end(`${request.url} ${await text(request)}`),
  );
  await once(echo.listen(0, "127.0.0.1").unref(), "listening");
  const base_url = `http://127.0.0.1:${echo.address().port}`;
  const server = await bench.serve({});
  const { pool } = await bench.database();

  for (const chosen of [["pulls/get", "issues/create-comment"], ["*"]]) {
    const github = {
      base_url,
      openapi: DOCUMENT,
      operations: chosen,
      fixed: { owner: "acme", repo: "shop" },
    };
    const config = { tools: { http: { github } } };
    writeFileSync(join(bench.folder, "watchbill.yaml"), JSON.stringify(config));
    const applied = timed(() => server.request("POST", "/v1/config/apply", {}));
    await watchHealth(server, applied);
    const [{ operations }] = (await pool.query("select operations from catalogs order by id desc limit 1"))
      .rows;
    report(`apply with ${operations.github.length} operations`, [(await applied) / 1000], "s");
    report("  stored", [JSON.stringify(operations).length / 1000], "KB");

    const [tool] = localTools({ ...ToolDefinitions.parse(config), operations }, [
      "github.issues/create-comment",
    ]);
    const answer = await callAlone(
      tool,
      { issue_number: 7, body: "Hi." },
      "key",
      AbortSignal.timeout(10_000),
    );
    deepStrictEqual(resultText(answer), 'HTTP 200\n/repos/acme/shop/issues/7/comments {"body":"Hi."}');
  }
  echo.closeAllConnections();
}
