import { createCipheriv, createDecipheriv, createHmac, randomBytes, scryptSync } from "node:crypto";
import type { z } from "zod";
import type { Db } from "./database.ts";
import { invalid } from "./errors.ts";
import { isSecretPath, rememberSecret } from "./redaction.ts";
import { isSecretField } from "./secret-fields.ts";
import { mapStrings } from "./tree.ts";
import { expand, isBareReference, type Variables } from "./variables.ts";

declare module "./database.ts" {
  interface Tables {
    vault: { id: number; data_key: string };
  }
}

/** Keeps settings in the database without their secrets: as references, or else encrypted. */
export interface Vault {
  /** The stored form of a template. Equal templates give equal forms, so they can be compared. */
  seal(template: string): string;
  /** The value behind a stored form, with its references filled in from today's variables. */
  reveal(stored: string): string;
  variables(): Variables;
}

const SEALED = "sealed:";

function encrypt(key: Buffer, text: string): string {
  // A nonce derived from the text repeats only where the text does, which GCM tolerates.
  const nonceKey = createHmac("sha256", key).update("nonce").digest();
  const nonce = createHmac("sha256", nonceKey).update(text).digest().subarray(0, 12);
  const cipher = createCipheriv("aes-256-gcm", key, nonce);
  const body = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
  return SEALED + Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64url");
}

function decrypt(key: Buffer, stored: string): string {
  const bytes = Buffer.from(stored.slice(SEALED.length), "base64url");
  const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, 12));
  decipher.setAuthTag(bytes.subarray(12, 28));
  return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString("utf8");
}

const wrapperOf = (passphrase: string) => scryptSync(passphrase, "watchbill", 32);

export function unlockDataKey(stored: string, passphrase: string | undefined): string {
  try {
    return stored.startsWith(SEALED) ? decrypt(wrapperOf(passphrase ?? ""), stored) : stored;
  } catch {
    throw invalid({
      code: "wrong_secret_key",
      message: "The secrets in this database are locked with a key that this server does not have.",
      fix: "Set WATCHBILL_SECRET_KEY to the value that locked them (for a private database, the text of secret.key in its data folder).",
    });
  }
}

export const isDataKeyLocked = async (db: Db) =>
  (await db.selectFrom("vault").select("data_key").executeTakeFirstOrThrow()).data_key.startsWith(SEALED);

/**
 * The data key lives in the database, so that every server on it shares one. `passphrase` locks
 * that key, from the first start that has one.
 */
async function loadDataKey(db: Db, passphrase: string | undefined): Promise<Buffer> {
  const lock = (key: string) => (passphrase ? encrypt(wrapperOf(passphrase), key) : key);
  const { data_key } =
    (await db.selectFrom("vault").select("data_key").executeTakeFirst()) ??
    (await db
      .insertInto("vault")
      .values({ id: 1, data_key: lock(randomBytes(32).toString("hex")) })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ id: 1 }))
      .returning("data_key")
      .executeTakeFirstOrThrow());
  if (passphrase && !data_key.startsWith(SEALED))
    await db
      .updateTable("vault")
      .set({ data_key: lock(data_key) })
      .execute();
  return Buffer.from(unlockDataKey(data_key, passphrase), "hex");
}

export async function openVault(
  db: Db,
  passphrase: string | undefined,
  variables: () => Variables,
): Promise<Vault> {
  const key = await loadDataKey(db, passphrase);
  return {
    variables,
    seal: (template) => (isBareReference(template) ? template : encrypt(key, template)),
    reveal(stored) {
      const template = stored.startsWith(SEALED) ? decrypt(key, stored) : stored;
      return template.includes("${") ? expand(template, variables()) : template;
    },
  };
}

/** Settings as stored. Any text may embed a credential (a URL, an argument), so all of it is sealed. */
export const sealSettings = <T>(vault: Vault, templates: T): T => mapStrings(templates, vault.seal);

export function revealSettings<T>(vault: Vault, stored: T, schema?: z.ZodType): T {
  return mapStrings(stored, (text, path) => {
    const value = vault.reveal(text);
    if (isSecretField(schema, path) || isSecretPath(path)) rememberSecret(value);
    return value;
  });
}
