import type { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { suggest } from "../lib/text.ts";
import { type Fault, isRecord, own, type Path } from "../lib/tree.ts";
import { MAX_DEPTH, Typed } from "./source.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const MAX_VALUES = 2_000_000;
const NUMBER = /^[+-]?(?:\d+(?:_\d{3})*(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const BOOLEANS: Record<string, boolean> = {
  true: true,
  yes: true,
  on: true,
  false: false,
  no: false,
  off: false,
};

/** A file's values in the types that its schema wants. */
export interface Conformed {
  /** With references filled in. */
  values: unknown;
  /** The same tree, with text as it was written. */
  templates: unknown;
}

const asSchema = (schema: unknown): Schema => (isRecord(schema) ? schema : {});

/** The member of a union that a value is meant for: by a constant key, or else by its type. */
function branchFor(node: unknown, schema: Schema): Schema {
  const branches = schema.oneOf ?? schema.anyOf;
  if (!branches) return schema;
  const fits = (branch: Schema) => {
    if (Array.isArray(node)) return branch.type === "array";
    if (node instanceof Typed) return branch.type !== "array" && branch.type !== "object";
    if (!isRecord(node) || branch.type !== "object") return false;
    return Object.entries(branch.properties ?? {}).every(([key, property]) => {
      const given = own(node, key);
      return (
        asSchema(property).const === undefined ||
        (given instanceof Typed && given.text === asSchema(property).const)
      );
    });
  };
  return branches.find(fits) ?? {};
}

/**
 * Reads each scalar as its key's type asks, whatever YAML took it for, so that quoting never
 * matters. Gives the faults that a schema cannot see: unknown keys and missing variables.
 */
export function conform(
  tree: unknown,
  root: Schema,
  fillIn: (template: string) => string,
): Conformed & { faults: Fault[] } {
  const faults: Fault[] = [];
  const same = (value: unknown): Conformed => ({ values: value, templates: value });
  let seen = 0;

  function scalar({ value, text }: Typed, schema: Schema, path: Path): Conformed {
    let filled: string;
    try {
      filled = fillIn(text);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      faults.push({ path, message: error.message });
      return same(text);
    }
    if ((schema.type === "number" || schema.type === "integer") && NUMBER.test(filled.trim()))
      return same(Number(filled.replaceAll("_", "")));
    const truth = schema.type === "boolean" ? own(BOOLEANS, filled.trim().toLowerCase()) : undefined;
    if (truth !== undefined) return same(truth);
    // Free-form values keep YAML's reading, unless that would lose digits.
    const keepsDigits = typeof value !== "number" || (Math.abs(value) < 2 ** 53 && !/^0\d/.test(text));
    return schema.type === undefined && typeof value !== "string" && keepsDigits
      ? same(value)
      : { values: filled, templates: text };
  }

  function map(node: Record<string, unknown>, schema: Schema, path: Path): Conformed {
    const entries = Object.entries(node).flatMap(([key, child]) => {
      const known = schema.properties && own(schema.properties, key);
      if (schema.properties && !known) {
        faults.push({
          path: [...path, key],
          message: `Unknown key "${key}". ${suggest(key, Object.keys(schema.properties))}`,
        });
        return [];
      }
      // A key with nothing after it is as good as absent.
      return child === null && known
        ? []
        : [[key, walk(child, asSchema(known ?? schema.additionalProperties), [...path, key])] as const];
    });
    const side = (which: keyof Conformed) =>
      Object.fromEntries(entries.map(([key, child]) => [key, child[which]]));
    return { values: side("values"), templates: side("templates") };
  }

  function walk(node: unknown, given: Schema, path: Path): Conformed {
    if (path.length > MAX_DEPTH || ++seen > MAX_VALUES) {
      if (faults.length === 0)
        faults.push({
          path: path.slice(0, 4),
          message: `This nests more than ${MAX_DEPTH} deep, or its aliases expand too far.`,
        });
      seen = MAX_VALUES;
      return same(null);
    }
    const schema = branchFor(node, given);
    if (Array.isArray(node) || (schema.type === "array" && node !== null)) {
      const items = [node].flat().map((item, at) => walk(item, asSchema(schema.items), [...path, at]));
      return { values: items.map((item) => item.values), templates: items.map((item) => item.templates) };
    }
    if (node instanceof Typed) return scalar(node, schema, path);
    return isRecord(node) ? map(node, schema, path) : same(node);
  }

  return { ...walk(tree, root, []), faults };
}
