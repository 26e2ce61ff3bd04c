import { html } from "hono/html";
import { type ApiDocument, operationsOf, type Payload, queryOf, type Schema } from "./document.ts";
import { nameOfRef, type Side, typeText } from "./type-text.ts";

/** The page is one document with no script, so it needs nothing from another host. */
export const REFERENCE_POLICY = "default-src 'none'; style-src 'unsafe-inline'";

const STYLE = html`<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
  body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
  details { border-top: 1px solid #8884; padding: .45rem 0 }
  summary { cursor: pointer }
  summary b { display: inline-block; width: 4.5rem }
  summary span, small { opacity: .7 }
  h2 { margin-top: 2.5rem; text-transform: capitalize }
  h4 { margin: .8rem 0 .2rem }
  pre { background: #8881; padding: .6rem .8rem; margin: .2rem 0; white-space: pre-wrap }
</style>`;

type Described = ReturnType<typeof operationsOf>[number];

/** A type with each named schema in it linked to its definition. */
function typeBlock({ components }: ApiDocument, schema: Schema, side: Side) {
  const pieces = typeText(schema, side).split(/(\/\*\*.*\*\/|\w+)/);
  return html`<pre>${pieces.map((piece) => {
    if (piece.startsWith("/**")) return html`<small>${piece}</small>`;
    return Object.hasOwn(components.schemas, piece) ? html`<a href="#${piece}">${piece}</a>` : piece;
  })}</pre>`;
}

const payloadBlock = (api: ApiDocument, title: string, { description, content = {} }: Payload, side: Side) =>
  html`<h4>${title} <small>${description}</small></h4>${Object.entries(content).map(
    ([type, { schema = {} }]) =>
      html`${type === "application/json" ? "" : html`<small>${type}</small>`}${typeBlock(api, schema, side)}`,
  )}`;

function operationBlock(api: ApiDocument, operation: Described) {
  const { method, path, operationId, summary, description, requestBody, responses } = operation;
  const query = queryOf(operation);
  const successes = Object.entries(responses).filter(([status]) => status.startsWith("2"));
  const refusals = Object.keys(responses).filter((status) => /^[45]/.test(status));
  return html`<details id="${operationId}">
    <summary><b>${method}</b><code>${path}</code> <span>${summary}</span></summary>
    <p>SDK: <code>${operationId}</code>. ${description}</p>
    ${query && html`<h4>Query</h4>${typeBlock(api, query, "request")}`}
    ${requestBody && payloadBlock(api, "Body", requestBody, "request")}
    ${successes.map(([status, reply]) => payloadBlock(api, status, reply, "reply"))}
    <p><small>Refusals: ${refusals.join(", ") || "none"}</small></p>
  </details>`;
}

const groupOf = ({ path }: Described) =>
  path.split("/").find((part) => part && !/^(?:api|service|v1)$/.test(part)) ?? "";

export function referencePage(api: ApiDocument) {
  const operations = operationsOf(api);
  const groups = [...new Set(operations.map(groupOf))].sort();
  return html`<!doctype html>
<html lang="en">
  <meta charset="utf-8"><meta name="viewport" content="width=device-width">
  <title>${api.info.title}</title>${STYLE}
  <h1>${api.info.title} <small>${api.info.version}</small></h1>
  <p>${api.info.description} The same as <a href="openapi.json">OpenAPI 3.1</a>.</p>
  <nav>${[...groups, "schemas"].map((group) => html`<a href="#about-${group}">${group}</a> `)}</nav>
  ${groups.map(
    (group) => html`<h2 id="about-${group}">${group}</h2>
    ${operations.filter((each) => groupOf(each) === group).map((each) => operationBlock(api, each))}`,
  )}
  <h2 id="about-schemas">Schemas</h2>
  ${Object.entries(api.components.schemas).map(
    ([name, schema]) => html`<h4 id="${nameOfRef(name)}">${name}</h4>${typeBlock(api, schema, "request")}`,
  )}
</html>`;
}
