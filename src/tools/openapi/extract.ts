import { describeError, invalid, Problem } from "../../lib/errors.ts";
import { paragraphs } from "../../lib/prose.ts";
import { matchesGlob, shorten, suggest } from "../../lib/text.ts";
import { METHODS } from "../http/routes.ts";
import { asList, asNode, type Follow, type Node, openDocument } from "./document.ts";
import { type Encoding, FORM_TYPE, type Input, isJsonType, type Operation } from "./operation.ts";
import { inlineSchema, MAX_DESCRIPTION, writable } from "./schemas.ts";

const MAX_OPERATIONS = 2000;
const PLACES = ["path", "query", "header", "cookie"] as const;
/** OpenAPI says to ignore the first three as parameters, and the rest are not a model's to set. */
const OWN_HEADERS = /^(?:accept|content-type|authorization|idempotency-key|host|content-length)$/i;

type Unkeyed = Omit<Input, "key">;

function encodingOf({ style: given, explode }: Node, usual: string): Encoding {
  const style = typeof given === "string" ? given : usual;
  return { style, explode: typeof explode === "boolean" ? explode : style === "form" };
}

function parametersOf(declared: unknown[], path: string, follow: Follow): Unkeyed[] {
  // An operation's own come last, and replace those of its path. A document may forget one that its path holds.
  const implied = [...path.matchAll(/\{([^}]+)\}/g)].map(([, name]): Node => ({ name, in: "path" }));
  const listed = declared
    .map(follow)
    .map((each): Node => ({ ...each, in: String(each.in).trim().toLowerCase() }));
  const all = new Map([...implied, ...listed].map((each) => [`${each.in} ${each.name}`, each]));
  return [...all.values()].flatMap((parameter) => {
    const name = String(parameter.name);
    const place = PLACES.find((each) => each === parameter.in);
    if (!place)
      throw new Error(
        `${path}: the parameter "${name}" has "in: ${parameter.in}". Give one of: ${PLACES.join(", ")}.`,
      );
    if (place === "path" && !path.includes(`{${name}}`))
      throw new Error(`${path} has no {${name}}, which is listed as a parameter in its path.`);
    if (place === "header" && OWN_HEADERS.test(name)) return [];
    const [content] = Object.values(asNode(parameter.content));
    const schema = inlineSchema(parameter.schema ?? asNode(content).schema, follow);
    if (typeof parameter.description === "string")
      schema.description = shorten(parameter.description, MAX_DESCRIPTION);
    const usual = content ? "json" : place === "query" || place === "cookie" ? "form" : "simple";
    const required = place === "path" || parameter.required === true;
    return { name, in: place, required, schema, ...encodingOf(parameter, usual) };
  });
}

/** The fields of a body, from all the schemas that it is made of or may be one of. */
function fieldsOf(body: unknown, follow: Follow) {
  const fields = new Map<string, unknown[]>();
  const required = new Set<unknown>();
  const seen = new Set<unknown>();
  let open = false;
  function gather(node: unknown, always: boolean): void {
    const identity = asNode(node).$ref ?? node;
    if (seen.has(identity)) return;
    seen.add(identity);
    const schema = follow(node);
    for (const [name, each] of writable(schema, follow))
      fields.set(name, [...(fields.get(name) ?? []), each]);
    if (always) for (const name of asList(schema.required)) required.add(name);
    open ||= Boolean(schema.additionalProperties);
    for (const part of asList(schema.allOf)) gather(part, always);
    for (const choice of asList(schema.oneOf ?? schema.anyOf)) gather(choice, false);
  }
  gather(body, true);
  return { fields, required, open };
}

/** Gives nothing for a body that cannot be made of JSON arguments, such as an upload. */
function bodyOf(request: Node, follow: Follow): { body?: Operation["body"]; inputs: Unkeyed[] } | undefined {
  const content = asNode(request.content);
  const types = Object.keys(content);
  if (types.length === 0) return { inputs: [] };
  const chosen =
    types.find((type) => isJsonType(type) || type === "*/*") ??
    types.find((type) => type.startsWith(FORM_TYPE)) ??
    types.find((type) => /^text\/\w|xml|yaml|ndjson/.test(type));
  if (!chosen) return undefined;
  const type = chosen === "*/*" ? "application/json" : chosen;
  const { schema, encoding } = asNode(content[chosen]);
  const isText = !isJsonType(type) && !type.startsWith(FORM_TYPE);
  const { fields, required, open } = fieldsOf(isText ? {} : schema, follow);
  const inputs = [...fields].map(
    ([name, schemas]): Unkeyed => ({
      name,
      in: "field",
      required: required.has(name),
      schema: inlineSchema(schemas.length > 1 ? { anyOf: schemas } : schemas[0], follow),
      ...encodingOf(asNode(asNode(encoding)[name]), "form"),
    }),
  );
  const body = { type, required: request.required === true, open: open && inputs.length > 0 };
  if (inputs.length > 0) return { body, inputs };
  const whole = inlineSchema(isText ? { type: "string" } : schema, follow);
  return {
    body,
    inputs: [{ name: "body", in: "body", required: body.required, schema: whole, ...encodingOf({}, "form") }],
  };
}

function withKeys(inputs: Unkeyed[]): Input[] {
  const taken = new Set<string>();
  return inputs.map((input) => {
    let key = input.name;
    while (taken.has(key)) key = `${input.in === "field" ? "body" : input.in}_${key}`;
    taken.add(key);
    return { ...input, key };
  });
}

function listOperations(root: Node, follow: Follow) {
  return Object.entries(asNode(root.paths)).flatMap(([path, given]) => {
    const item = path.startsWith("/") ? follow(given) : {};
    return METHODS.filter((method) => item[method.toLowerCase()]).map((method) => {
      const source = follow(item[method.toLowerCase()]);
      const id = String(source.operationId ?? method.toLowerCase() + path.replace(/[{}]/g, ""));
      // Some documents tell two operations on one path apart by a fragment, which is never sent.
      return { id, method, path: path.replace(/#.*/, ""), item, source };
    });
  });
}

const badChoice = (message: string) => invalid({ code: "invalid_operations", message });

async function extract(file: string, patterns: string[]): Promise<Operation[]> {
  const { root, follow } = await openDocument(file);
  const all = listOperations(root, follow);
  const ids = all.map(({ id }) => id);
  const stray = patterns.find((pattern) => !ids.some((id) => matchesGlob(pattern, id)));
  if (stray) throw badChoice(`"${stray}" fits none of the document's operations. ${suggest(stray, ids)}`);
  const chosen = all.filter(({ id }) => patterns.some((pattern) => matchesGlob(pattern, id)));
  if (chosen.length > MAX_OPERATIONS)
    throw badChoice(
      `${chosen.length} operations are chosen, and the limit is ${MAX_OPERATIONS}. Name fewer.`,
    );
  const twice = chosen.find(({ id }) => ids.indexOf(id) !== ids.lastIndexOf(id));
  if (twice)
    throw new Error(`Two operations have the operationId "${twice.id}". Rename one in the document.`);

  return chosen.flatMap(({ item, source, ...operation }) => {
    const sent = bodyOf(operation.method === "GET" ? {} : follow(source.requestBody), follow);
    if (!sent && patterns.includes(operation.id))
      throw badChoice(
        `"${operation.id}" takes an upload, and only JSON, forms and text can be sent. Leave it out.`,
      );
    if (!sent) return [];
    const declared = [...asList(item.parameters), ...asList(source.parameters)];
    const said = [source.summary, source.description].filter((text) => typeof text === "string");
    return {
      ...operation,
      description: shorten(paragraphs(...said), MAX_DESCRIPTION),
      inputs: withKeys([...parametersOf(declared, operation.path, follow), ...sent.inputs]),
      body: sent.body,
    };
  });
}

/** The operations of a document that fit any of the patterns. It may take seconds, so call it through `offload`. */
export const extractOperations = (file: string, patterns: string[]) =>
  extract(file, patterns).catch((error: unknown) => {
    if (error instanceof Problem) throw error;
    throw invalid({ code: "invalid_openapi", message: shorten(describeError(error), 1000) });
  });
