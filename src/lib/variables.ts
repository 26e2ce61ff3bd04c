import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { decodeFile } from "./encoding.ts";
import { describeError, errorCode, invalid } from "./errors.ts";
import { isSecretName, mayNameSecret, rememberUrlPassword, rememberVariable } from "./redaction.ts";
import { own } from "./tree.ts";

export type Variables = Record<string, string | undefined>;

const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Looks no further than the last brace, or each reference that is never closed would be read to the end. */
function replaceReferences(text: string, replace: (whole: string, ...groups: string[]) => string): string {
  const end = text.lastIndexOf("}") + 1;
  return text.slice(0, end).replace(REFERENCE, replace) + text.slice(end);
}

function readEnvText(path: string): string {
  try {
    return decodeFile(readFileSync(path)).replaceAll("\r\n", "\n");
  } catch (error) {
    // A folder named .env is a Python virtual environment.
    if (errorCode(error) === "ENOENT" || errorCode(error) === "EISDIR") return "";
    throw invalid({ code: "unreadable_env", message: `Cannot read ${path}: ${describeError(error)}.` });
  }
}

/** An unquoted value that runs into a #, which the parser would take for a comment. */
const CUT_VALUE = /^\s*(?:export\s+)?(\w+)\s*=\s*([^\s"'`#][^#]*)?(?<!\s)#/;

function readEnvFile(path: string): Variables {
  const text = readEnvText(path);
  const variables: Variables = parseEnv(text);
  for (const [index, line] of text.split("\n").entries()) {
    const [, name, kept = ""] = CUT_VALUE.exec(line) ?? [];
    if (name === undefined || variables[name] !== kept) continue;
    throw invalid({
      code: "ambiguous_env",
      message: `${path}:${index + 1}: The value of ${name} would end at its #.`,
      fix: "Put the value in quotes if the # is part of it, or put a space before the # if it starts a comment.",
    });
  }
  return variables;
}

/** The environment, over the `.env` beside the config file. */
export function readVariables(configPath: string, env: Variables): Variables {
  const inFile = readEnvFile(join(dirname(configPath), ".env"));
  // A tool may read the file, with the secrets that the config does not use.
  for (const [name, value = ""] of Object.entries(inFile)) {
    if (mayNameSecret(name)) rememberVariable(name, value);
    else rememberUrlPassword(value);
  }
  return { ...inFile, ...env };
}

/** Fills in `${NAME}` and `${NAME:-default}`. A doubled dollar keeps a reference as text. */
export function expand(template: string, variables: Variables): string {
  return replaceReferences(template, (whole, escaped: string, name: string, fallback?: string) => {
    if (escaped) return whole.slice(1);
    const value = own(variables, name);
    if (value && isSecretName(name)) rememberVariable(name, value);
    if (fallback !== undefined) return value || fallback;
    if (value !== undefined) return value;
    throw invalid({
      code: "missing_variable",
      message: `The variable ${name} is not set.`,
      fix: `Set it in the environment or in .env beside the config, or give a default: \${${name}:-value}.`,
    });
  });
}

/** A template that expands to exactly `text`. */
export const asLiteral = (text: string) => replaceReferences(text, (whole) => `$${whole}`);

/** Whether a template holds nothing but a reference, so that storing it gives nothing away. */
export const isBareReference = (template: string) => /^(?:Bearer |Basic )?\$\{\w+(?::-)?\}$/.test(template);

/** The names of the variables that a template reads. */
export const referencesIn = (template: string) =>
  [...template.matchAll(REFERENCE)].flatMap(([, escaped, name = ""]) => (escaped ? [] : name));

/** For a template whose value goes to a model's provider, a tool or a channel. */
export function rememberReferences(template: string, variables: Variables): void {
  for (const name of referencesIn(template)) rememberVariable(name, own(variables, name) ?? "");
}
