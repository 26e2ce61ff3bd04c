import { createApp } from "../src/api/app.ts";
import { describeApi, operationsOf, queryOf } from "../src/api/openapi/document.ts";
import { nameOfRef, typeText } from "../src/api/openapi/type-text.ts";

const refsIn = (tree) =>
  [...JSON.stringify(tree).matchAll(/"\$ref":"([^"]+)"/g)].map(([, ref]) => ref.split("/").at(-1));

/** The named schemas that some request uses. Their defaults stay optional. */
function namedInRequests(api) {
  const found = new Set(refsIn(operationsOf(api).map(({ requestBody }) => requestBody ?? null)));
  for (const name of found) for (const inner of refsIn(api.components.schemas[name])) found.add(inner);
  return found;
}

function replyOf({ responses }) {
  const [, { content = {} } = {}] =
    Object.entries(responses).find(([status]) => status.startsWith("2")) ?? [];
  const { "application/json": json, "text/event-stream": stream } = content;
  if (json) return { reply: "json", type: `Promise<${typeText(json.schema, "reply")}>` };
  if (stream) return { reply: "stream", type: `Stream<${typeText(stream.schema, "reply")}>` };
  return Object.keys(content).length > 0
    ? { reply: "file", type: "Promise<Blob>" }
    : { reply: "none", type: "Promise<void>" };
}

function describeMethod(api, operation) {
  const { operationId, summary, method, path, requestBody } = operation;
  const body = requestBody?.content["application/json"]?.schema;
  const takes = requestBody ? "body" : queryOf(operation) && "query";
  const input = body ?? (requestBody ? {} : queryOf(operation));
  const { required } = (input?.$ref ? api.components.schemas[refsIn(input)[0]] : input) ?? {};
  const parameters = [
    ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => `${name}: string | number`),
    ...(takes ? [`${takes}${required?.length ? "" : "?"}: ${typeText(input, "request")}`] : []),
    "options?: CallOptions",
  ];
  const { reply, type } = replyOf(operation);
  return {
    signature: `/** ${summary}. \`${method} ${path}\` */\n${operationId}(${parameters.join(", ")}): ${type};`,
    route: `${operationId}: ${JSON.stringify({ method, path, takes, reply })},`,
  };
}

/** The text of src/sdk/generated.ts, from the routes as they are now. */
export function sdkSource() {
  const api = describeApi(createApp({ engine: {} }));
  const inRequests = namedInRequests(api);
  const types = Object.entries(api.components.schemas).map(
    ([name, schema]) =>
      `export type ${nameOfRef(name)} = ${typeText(schema, inRequests.has(name) ? "request" : "reply")};`,
  );
  const methods = operationsOf(api).map((operation) => describeMethod(api, operation));
  const block = (part) => methods.map((method) => method[part].replace(/^/gm, "  ")).join("\n");
  return `${[
    "// Made from the server's routes by `npm run sdk`. Do not edit.",
    'import type { CallOptions, Route, Stream } from "./types.ts";',
    ...types,
    `export interface Operations {\n${block("signature")}\n}`,
    `export const ROUTES: Record<keyof Operations, Route> = {\n${block("route")}\n};`,
  ].join("\n\n")}\n`;
}
