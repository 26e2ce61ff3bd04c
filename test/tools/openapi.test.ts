import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { extractOperations } from "../../src/tools/openapi/extract.ts";
import { ToolDefinitions } from "../../src/tools/schema.ts";
import { startHttp } from "../support/http.ts";
import { tempFolder } from "../support/project.ts";
import { loadWith, toolsOf } from "../support/tools.ts";

const text = { type: "string" };
const list = { type: "array", items: text };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const param = (name, where, schema = text, more = {}) => ({ name, in: where, schema, ...more });
const body = (schema, type = "application/json", more = {}) => ({ content: { [type]: { schema, ...more } } });

const SHOP = {
  openapi: "3.0.3",
  paths: {
    "/shops/{shop}/items/{name}": {
      parameters: [{ $ref: "#/components/parameters/shop" }, param("name", "path")],
      get: {
        operationId: "items/get",
        parameters: [
          param("tag", "query", list),
          param("csv", "query", list, { explode: false }),
          param("pipe", "query", list, { style: "pipeDelimited" }),
          param("deep", "query", object({}), { style: "deepObject" }),
          param("filter", "query", object({})),
          { name: "where", in: "query", ...body(object({})) },
          param("X-Trace", "header", list),
          param("Authorization", "header"),
        ],
      },
      patch: { operationId: "items/rename", requestBody: body(ref("Item")) },
      delete: { operationId: "items/delete" },
    },
    "/at/{point}{ids}": {
      get: {
        parameters: [
          param("point", "path", list, { style: "label", explode: true }),
          param("ids", "path", list, { style: "matrix" }),
        ],
      },
    },
    "/charges": {
      post: {
        operationId: "charge",
        requestBody: body(
          object({ shop: { type: "integer" }, meta: object({}) }),
          "application/x-www-form-urlencoded",
          {
            encoding: { meta: { style: "deepObject" } },
          },
        ),
      },
      put: { operationId: "bulk", requestBody: body(list) },
    },
    "/upload": { post: { operationId: "upload", requestBody: body(object({}), "multipart/form-data") } },
    "/broken": { post: { operationId: "broken", requestBody: body(ref("Gone")) } },
  },
  components: {
    parameters: { shop: param("shop", "path") },
    schemas: {
      Item: {
        allOf: [
          object(
            { id: { ...text, readOnly: true }, name: text, shop: { type: "integer" } },
            { required: ["id", "name"] },
          ),
          object({
            price: { type: "number", minimum: 0, exclusiveMinimum: true, nullable: true },
            parts: ref("Part"),
          }),
        ],
      },
      Part: object({ parts: { type: "array", items: { ...ref("Part"), description: "More." } } }),
    },
  },
};

function saved(files) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(folder, Object.keys(files)[0]);
}

async function withShop(settings, patterns = ["shop.*"]) {
  const site = await startHttp();
  const shop = { base_url: `${site.url}/v1`, openapi: "shop.json", fixed: { shop: "7" }, ...settings };
  const operations = { shop: await extractOperations(saved({ "shop.json": SHOP }), shop.operations) };
  const file = ToolDefinitions.parse({ tools: { http: { shop } } });
  return { ...site, ...(await toolsOf({ file, operations }, patterns)) };
}

test("parameters are written in their style", async () => {
  const { call, requests } = await withShop({ operations: ["items/get", "get/at/*"] });
  const two = ["a", "b c"];
  const query = { tag: two, csv: two, pipe: two, deep: { k: 1 }, filter: { size: 2 }, where: { a: 1 } };
  await call("shop.items/get", { name: "x", ...query, "X-Trace": two });
  await call("shop.get/at/pointids", { point: two, ids: two });
  expect(requests.map(({ url }) => decodeURIComponent(url))).toEqual([
    '/v1/shops/7/items/x?tag=a&tag=b c&csv=a,b c&pipe=a|b c&deep[k]=1&size=2&where={"a":1}',
    "/v1/at/.a.b c;ids=a,b c",
  ]);
  expect(requests[0].headers["x-trace"]).toBe("a,b c");
});

test("a body's fields are arguments, beside a parameter of the same name, and a schema may hold itself", async () => {
  const { call, named, requests } = await withShop({ operations: ["items/rename", "charge", "bulk"] });
  const { properties, required } = named("shop.items/rename").inputSchema;
  expect([Object.keys(properties), required]).toEqual([
    ["name", "body_name", "price", "parts"],
    ["name", "body_name"],
  ]);
  expect(JSON.stringify(properties)).not.toContain("$ref");
  await call("shop.items/rename", {
    name: "old",
    body_name: "new",
    price: null,
    parts: { parts: [{ parts: [] }] },
  });
  await call("shop.charge", { meta: { order: 1 } });
  await call("shop.bulk", { body: ["a"] });
  expect(requests.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
    'PATCH /v1/shops/7/items/old {"name":"new","shop":7,"price":null,"parts":{"parts":[{"parts":[]}]}}',
    "POST /v1/charges shop=7&meta%5Border%5D=1",
    'PUT /v1/charges ["a"]',
  ]);
});

test("wrong arguments send nothing, and no value gets round fixed", async () => {
  const { call, requests } = await withShop({ operations: ["items/*"] });
  const refusals = [
    ["rename", { name: "a", body_name: "b", price: 0 }, "arguments/price must be > 0"],
    ["get", {}, "required property 'name'"],
    ["get", { name: "a", Authorization: "mine" }, 'no argument "Authorization"'],
    ["get", { name: ".." }, 'cannot be empty, "." or ".."'],
    ["get", { name: "../../8/items/a" }, "must stay under"],
    ["get", { name: "a", filter: { SHOP: 8 } }, '"SHOP" is not yours to set'],
  ];
  for (const [name, args, why] of refusals)
    await expect(call(`shop.items/${name}`, args)).rejects.toThrow(why);
  await call("shop.items/get", { shop: "8", name: "a/b?c#%2e" });
  expect(requests.map(({ url }) => url)).toEqual(["/v1/shops/7/items/a%2Fb%3Fc%23%252e"]);
});

test("a write waits unless the API's or the agent's list names it, or approve says otherwise", async () => {
  const waiting = ({ all }) => all.filter((tool) => tool.needsApproval).map(({ name }) => name);
  const operations = ["items/*", "charge"];
  expect(waiting(await withShop({ operations }))).toEqual(["shop.items/rename", "shop.items/delete"]);
  expect(waiting(await withShop({ operations }, ["shop.*", "shop.items/rename"]))).toEqual([
    "shop.items/delete",
  ]);
  const { rulesFor } = await withShop({ operations, approve: ["DELETE /shops/7/items/prod*"] });
  const waits = async (name) => (await rulesFor("shop.items/delete", { name })).needsApproval;
  expect([await waits("prod-db"), await waits("draft")]).toEqual([true, false]);
});

test("a document may be YAML with a BOM and CRLF, in several files", async () => {
  const file = saved({
    "api.YML": "\ufeffopenapi: 3.1\r\npaths:\r\n  /pets:\r\n    $ref: my%20pets.json\r\n",
    "my pets.json": {
      post: { operationId: "add", requestBody: body({ $ref: "#/Pet" }) },
      Pet: object({ name: text, mother: { $ref: "#/Pet" } }),
    },
  });
  const [{ id, inputs }] = await extractOperations(file, ["*"]);
  expect([id, ...inputs.map(({ key }) => key)]).toEqual(["add", "name", "mother"]);
});

test("a document may be loosely written, use merge keys, and have any file name", async () => {
  const yaml = `
    openapi: 3.0
    x-short: &short { type: String, maxLength: "40", minimum: n/a }
    paths: { /a: { get: { parameters: [{ name: q, in: Query, schema: { <<: *short, enum: [1] } }] } } }`;
  const [{ inputs }] = await extractOperations(saved({ "my 宠物 (100%) #2.yaml": yaml }), ["*"]);
  expect(inputs).toMatchObject([{ key: "q", in: "query" }]);
  expect(inputs[0].schema).toEqual({ type: "string", maxLength: 40, enum: ["1"] });
});

test.each([
  ["", "*", "it is empty"],
  [
    { openapi: "3.0.0", paths: { "/a": { post: { parameters: [param("a", "formData")] } } } },
    "*",
    "Give one of: path",
  ],
  [SHOP, "items/gte", 'Did you mean "items/get"?'],
  [SHOP, "upload", "takes an upload"],
  [SHOP, "broken", "Gone"],
  [{ swagger: "2.0" }, "*", "Swagger 2.0"],
  ['{"openapi": "3.0.0", "paths": {', "*", "api.json"],
  [
    { openapi: "3.0.0", paths: { "/a": { $ref: "http://127.0.0.1:1/a.json" } } },
    "*",
    "nothing is downloaded",
  ],
])("a document that cannot be used is refused with the cause (%#)", async (document, pattern, cause) => {
  await expect(extractOperations(saved({ "api.json": document }), [pattern])).rejects.toThrow(cause);
});

test("each pattern and name that fits nothing is a config error, with its line", async () => {
  const shop = { base_url: "https://example.com", openapi: "shop.yaml", operations: ["items/*"] };
  const load = (more, agents) =>
    loadWith({ tools: { http: { shop: { ...shop, ...more } } }, agents }, { "shop.yaml": SHOP });
  const wrong = {
    approve: ["DELETE /shops/7/items/*", "DELETE /shops/7/itmes/*"],
    max_calls: { charge: 1 },
    fixed: { shpo: 1 },
  };
  const message = await load(wrong).catch(String);
  expect(
    message
      .match(/yaml:\d+\S* tools\.http\.shop\.\S+:/g)
      .map((each) => each.split("shop.")[1])
      .sort(),
  ).toEqual(["approve[1]:", "fixed.shpo:", "max_calls.charge:"]);
  await expect(load({}, { a: { tools: ["shop.items/gte"] } })).rejects.toThrow(
    'Did you mean "shop.items/get"?',
  );
});
