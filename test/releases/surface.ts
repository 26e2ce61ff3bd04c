import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { serveBinary, watchbill } from "../support/binary.ts";
import { createProject } from "../support/project.ts";

// The surface is what a user's programs may rely on. It is read from a built checkout as a user
// would meet it, and each part is given as JSON Schema, so that one comparison serves for all.

const textOf = (...path) => readFileSync(join(...path), "utf8");
const objectOf = (entries, required = []) => ({
  properties: Object.fromEntries(entries),
  ...(required.length > 0 && { required }),
});
const namesOf = (names) => Object.fromEntries([...new Set(names)].sort().map((name) => [name, {}]));

const PROSE = new Set(["description", "title", "example", "examples", "default", "$schema", "discriminator"]);

/** A schema without what is only there to be read. */
function bare(schema) {
  if (Array.isArray(schema)) return schema.map(bare);
  if (typeof schema !== "object" || schema === null) return schema;
  const each = (record, change) =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
  const kept = Object.fromEntries(Object.entries(schema).filter(([key]) => !PROSE.has(key)));
  return each(kept, (value, key) => (key === "properties" ? each(value, bare) : bare(value)));
}

const contentOf = ({ content = {} }) =>
  objectOf(Object.entries(content).map(([type, { schema = {} }]) => [type, bare(schema)]));

function routesOf({ paths, components }) {
  const [requests, responses] = [{}, {}];
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { parameters = [], requestBody, responses: replies }] of Object.entries(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      const fields = parameters.map(({ name, schema }) => [name, bare(schema)]);
      const required = parameters.filter((each) => each.required).map(({ name }) => name);
      if (requestBody) fields.push(["body", contentOf(requestBody)]);
      requests[route] = objectOf(fields, requestBody?.required ? [...required, "body"] : required);
      const successes = Object.entries(replies).filter(([status]) => status.startsWith("2"));
      responses[route] = objectOf(successes.map(([status, reply]) => [status, contentOf(reply)]));
    }
  }
  return { requests, responses, schemas: bare({ properties: components.schemas }).properties };
}

/** The entries under a heading of a command's help, each on one line. */
const listed = (help, heading) =>
  (help.split(`\n${heading}:\n`)[1]?.split("\n\n")[0] ?? "")
    .split(/^ {2}(?=\S)/m)
    .filter(Boolean)
    .map((entry) => entry.replace(/\s*\n\s*/g, " "));

function flagsOf(option) {
  const [usage] = option.split("  ");
  const choices = /\(choices: ((?:"[^"]*"(?:, (?="))?)+)/.exec(option)?.[1];
  const value = { type: usage.includes("<") ? "string" : "boolean" };
  const schema = choices ? { ...value, enum: JSON.parse(`[${choices}]`) } : value;
  return usage.match(/(?<=^| )-[\w-]+/g).map((flag) => [flag, schema]);
}

async function commandsOf(project, words = []) {
  const { stdout: help } = await watchbill(project, ...words, "--help");
  const positional = (/^Usage: .*/.exec(help)[0].match(/[<[][\w.-]+/g) ?? [])
    .filter((each) => !/^\[(?:options|command)$/.test(each))
    .map((each, at) => ({ name: `argument ${at + 1}`, required: each.startsWith("<") }));
  const schema = objectOf(
    [...listed(help, "Options").flatMap(flagsOf), ...positional.map(({ name }) => [name, {}])],
    positional.filter(({ required }) => required).map(({ name }) => name),
  );
  const names = listed(help, "Commands").map((entry) => entry.split(" ")[0]);
  const found = { [words.join(" ") || "watchbill"]: schema };
  for (const name of names.filter((each) => each !== "help"))
    Object.assign(found, await commandsOf(project, [...words, name]));
  return found;
}

const textsIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => textOf(folder, name))
    .join("\n");

/** Those that the docs name and the code reads. */
function variablesOf(root) {
  const named = textsIn(join(root, "docs"), ".md").match(/\bWATCHBILL_[A-Z_]+|\b[A-Z_]+_(?:URL|API_KEY)\b/g);
  const code = textsIn(join(root, "dist"), ".js");
  return named.filter((name) => new RegExp(`[."]${name}\\b|[{,] ${name}[, ]`).test(code));
}

function declaredIn(file) {
  const text = textOf(file);
  const lists = [...text.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(([, list]) => list.split(","));
  const onward = [...text.matchAll(/^export (?:type )?\* from "(.*)\.[jt]s"/gm)];
  return [
    ...lists.map((entry) => entry.trim().split(" ").at(-1)).filter(Boolean),
    ...[...text.matchAll(/^export (?:declare )?\w+ (\w+)/gm)].map(([, name]) => name),
    ...onward.flatMap(([, path]) => declaredIn(join(dirname(file), `${path}.d.ts`))),
  ];
}

async function exportsOf(root) {
  const entries = Object.entries(JSON.parse(textOf(root, "package.json")).exports);
  const modules = entries
    .filter(([, { types }]) => types)
    .map(([name, { types }]) => [`watchbill${name.slice(1)}`, declaredIn(join(root, types))]);
  const sdk = await import(pathToFileURL(join(root, Object.fromEntries(entries)["./sdk"].default)).href);
  const all = [...modules, ["createClient", Object.keys(sdk.createClient())]];
  return Object.fromEntries(all.map(([name, names]) => [name, { properties: namesOf(names) }]));
}

/** The surface of the built checkout at `root`. */
export async function readSurface(root) {
  const project = { ...(await createProject({ database: "private" })), root };
  const server = await serveBinary(project);
  const { data: types } = await server.get("/v1/events/types");
  return {
    ...routesOf(await server.get("/openapi.json")),
    config: bare(JSON.parse((await watchbill(project, "schema")).stdout)).properties,
    commands: await commandsOf(project),
    variables: namesOf(variablesOf(root)),
    events: namesOf(types.map(({ type }) => type)),
    exports: await exportsOf(root),
  };
}

/** One line of JSON for each route, command or name. */
export const surfaceText = (surface) =>
  Object.entries(surface)
    .flatMap(([part, entries]) =>
      Object.entries(entries).map((entry) => `${JSON.stringify([part, ...entry])}\n`),
    )
    .join("");

export function parseSurface(text) {
  const surface = {};
  for (const line of text.trim().split("\n")) {
    const [part, name, schema] = JSON.parse(line);
    surface[part] = { ...surface[part], [name]: schema };
  }
  return surface;
}
