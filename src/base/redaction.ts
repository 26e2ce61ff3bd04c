import type { Path } from "./tree.ts";

export const MASK = "[redacted]";

const SECRET_NAME = /(?:^|[_-])(?:api)?key$|token$|secret|passw|authorization|cookie|credential/i;
const PLAIN_HEADER = /^(?:accept|content-type|user-agent)|version$/i;

// Hiding a shorter value, or the placeholder that Ollama's docs give as a key, would blank out
// ordinary words.
const SHORTEST_SECRET = 6;
const PLACEHOLDERS = new Set(["ollama", "Bearer"]);

// One list for the process: a secret must be hidden from every sink, whoever read it.
let known: string[] = [];

export const isSecretName = (name: string) => SECRET_NAME.test(name);

/** Whether the setting at `path` holds a credential. */
export function isSecretPath(path: Path): boolean {
  const key = String(path.at(-1));
  return path.at(-2) === "headers" ? !PLAIN_HEADER.test(key) : isSecretName(key);
}

/** From now on `redact` hides this value, also where it is quoted without its `Bearer` or escaped. */
export function rememberSecret(secret: string): void {
  const bare = secret.replace(/^(?:bearer|basic|token)\s+/i, "").trim();
  if (bare.length < SHORTEST_SECRET || PLACEHOLDERS.has(bare) || known.includes(bare)) return;
  const forms = [bare, encodeURIComponent(bare.toWellFormed()), JSON.stringify(bare).slice(1, -1)];
  known = [...new Set([...known, ...forms])].sort((a, b) => b.length - a.length);
}

export function redact(text: string, local: readonly string[] = []): string {
  const hidden = [...local.filter((each) => each.length >= SHORTEST_SECRET), ...known].reduce(
    (rest, secret) => rest.replaceAll(secret, MASK),
    text,
  );
  // Our own advice shows a URL's form as USER:PASSWORD@.
  return hidden.replace(/(:\/\/(?!USER:PASSWORD@)[^\s:@/"]*:)[^\s@/"]+@/g, `$1${MASK}@`);
}
