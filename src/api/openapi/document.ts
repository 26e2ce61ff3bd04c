import type { OpenAPIHono } from "@hono/zod-openapi";
import { VERSION } from "../../lib/version.ts";
import { COOKIE } from "../http/auth.ts";
import type { Env } from "../http/routing.ts";

/** As much of JSON Schema as Zod writes. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  contentMediaType?: string;
  contentSchema?: Schema;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

export interface Payload {
  description?: string;
  content?: Record<string, { schema?: Schema }>;
}

interface Operation {
  operationId: string;
  summary?: string;
  description?: string;
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Payload;
  responses: Record<string, Payload>;
}

export interface ApiDocument {
  info: { title: string; description: string; version: string };
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

const DESCRIPTION =
  "Send a token as Authorization: Bearer. Everything under /v1/robots is also under /v1/agent/robots. Bodies are JSON of at most 1 MiB, nested at most 32 deep.";

/** On the wire, a server-sent event's `data` is a string that holds the JSON. */
function quoteEventData(api: ApiDocument, event: Schema | undefined): void {
  const { $ref, anyOf = [], properties } = event ?? {};
  if ($ref) quoteEventData(api, api.components.schemas[$ref.slice($ref.lastIndexOf("/") + 1)]);
  for (const choice of anyOf) quoteEventData(api, choice);
  if (properties?.data && !properties.data.contentSchema)
    properties.data = {
      type: "string",
      contentMediaType: "application/json",
      contentSchema: properties.data,
    };
}

/** The OpenAPI document of an app, made from the schemas that check its requests. */
export function describeApi(app: OpenAPIHono<Env>): ApiDocument {
  const document = app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Watchbill API", description: DESCRIPTION, version: VERSION },
    security: [{ token: [] }, { cookie: [] }],
  });
  const securitySchemes = {
    token: { type: "http", scheme: "bearer" },
    cookie: { type: "apiKey", in: "cookie", name: COOKIE },
  };
  const api = {
    ...document,
    components: { ...document.components, securitySchemes },
  } as unknown as ApiDocument;
  for (const { responses } of operationsOf(api))
    quoteEventData(api, responses[200]?.content?.["text/event-stream"]?.schema);
  return api;
}

export const operationsOf = ({ paths }: ApiDocument) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );

/** An operation's query parameters, as one object. */
export function queryOf({ parameters = [] }: Operation): Schema | undefined {
  const query = parameters.filter((parameter) => parameter.in === "query");
  if (query.length === 0) return undefined;
  return {
    type: "object",
    properties: Object.fromEntries(query.map(({ name, schema }) => [name, schema])),
    required: query.filter(({ required }) => required).map(({ name }) => name),
  };
}
