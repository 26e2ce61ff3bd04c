import type { JSONSchema7 } from "@ai-sdk/provider";
import type { Method } from "../http/routes.ts";

/** How a value is written, in OpenAPI's words. `json` stands for a parameter with a `content`. */
export interface Encoding {
  style: string;
  explode: boolean;
}

/** One argument of an operation's tool. */
export interface Input extends Encoding {
  /** What the model calls it. It differs from `name` only where two inputs share that. */
  key: string;
  name: string;
  /** `field` is one field of the body, and `body` all of it. */
  in: "path" | "query" | "header" | "cookie" | "field" | "body";
  required: boolean;
  schema: JSONSchema7;
}

/** All that is kept of one operation of an OpenAPI document. It holds no references. */
export interface Operation {
  id: string;
  method: Method;
  path: string;
  description: string;
  inputs: Input[];
  body?: {
    type: string;
    required: boolean;
    /** It takes fields that the document does not list. */
    open: boolean;
  };
}

/** The chosen operations of each API that has a document. */
export type Operations = Record<string, Operation[]>;

export const isJsonType = (type: string) => /^application\/(?:[\w.-]+\+)?json\b/i.test(type);
export const FORM_TYPE = "application/x-www-form-urlencoded";
