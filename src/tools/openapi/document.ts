import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { $RefParser } from "@apidevtools/json-schema-ref-parser";
import { CORE_SCHEMA, load, mergeTag } from "js-yaml";
import { decodeFile } from "../../lib/encoding.ts";
import { describeError, errorCode } from "../../lib/errors.ts";
import { isRecord } from "../../lib/tree.ts";

const MAX_DOCUMENT_MB = 50;
const MAX_HOPS = 50;

export type Node = Record<string, unknown>;

export const asNode = (value: unknown): Node => (isRecord(value) ? value : {});
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Gives what a node stands for. References are followed only when asked for, so cycles and unused parts cost nothing. */
export type Follow = (node: unknown) => Node;

function readFile(path: string): object {
  try {
    if (statSync(path).size > MAX_DOCUMENT_MB * 1e6) throw new Error(`it is over ${MAX_DOCUMENT_MB} MB`);
    const text = decodeFile(readFileSync(path));
    if (!text.trim()) throw new Error("it is empty");
    // The config's own YAML library is many times slower, which tells at this size.
    const tree: unknown = /\.json$/i.test(path)
      ? JSON.parse(text)
      : load(text, { schema: CORE_SCHEMA.withTags(mergeTag) });
    if (typeof tree !== "object" || tree === null) throw new Error("it holds no map of keys and values");
    return tree;
  } catch (error) {
    // The first line has the cause and the place, and the rest quotes the file.
    const [why] =
      errorCode(error) === "ENOENT" ? ["there is no such file"] : describeError(error).split("\n");
    throw new Error(`Cannot read ${path}: ${why}.`);
  }
}

/** Reads an OpenAPI document in JSON or YAML, with the files that it refers to. */
export async function openDocument(path: string): Promise<{ root: Node; follow: Follow }> {
  // The library would put its own words in place of the cause.
  let unread: unknown;
  function read({ url }: { url: string }): object {
    try {
      const place = new URL(url, "file:///");
      if (place.protocol === "file:") return readFile(fileURLToPath(place));
      throw new Error(
        `It refers to ${url}, and nothing is downloaded. Save that beside it, and refer to the file.`,
      );
    } catch (error) {
      unread = error;
      throw error;
    }
  }
  const options = { resolve: { file: false, http: false, own: { order: 1, canRead: true, read } } } as const;
  const parser = new $RefParser();
  try {
    await parser.resolve(path, options);
    // In one document every reference has the same base.
    if (parser.$refs.paths().length > 1) await parser.bundle(path, options);
  } catch (error) {
    throw unread ?? error;
  }

  const root = asNode(parser.schema);
  if (root.swagger)
    throw new Error("This is Swagger 2.0. Convert it to OpenAPI 3 first, as with `npx swagger2openapi`.");
  if (!/^3(?:\.|$)/.test(String(root.openapi)))
    throw new Error('This is not an OpenAPI 3 document: it has no "openapi: 3.x" at its top.');

  const targets = new Map<string, Node>();
  function follow(given: unknown, hops = 0): Node {
    const node = asNode(given);
    const { $ref, ...beside } = node;
    if (typeof $ref !== "string") return node;
    if (hops > MAX_HOPS) throw new Error(`The reference ${$ref} leads only back to itself.`);
    const target = targets.get($ref) ?? follow(parser.$refs.get($ref), hops + 1);
    targets.set($ref, target);
    return Object.keys(beside).length > 0 ? { ...target, ...beside } : target;
  }
  return { root, follow: (node) => follow(node) };
}
