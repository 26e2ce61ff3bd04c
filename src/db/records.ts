import type { Generated } from "kysely";
import { conflict, errorCode, notFound } from "../lib/errors.ts";

/** A named row that is deleted softly, and that the config file may own. */
export interface RecordColumns {
  id: Generated<number>;
  workspace_id: string;
  name: string;
  /** Owned by the config file. */
  managed: Generated<boolean>;
  version: Generated<number>;
  created_at: Date;
  updated_at: Date;
  deleted_at: Date | null;
}

const UNIQUE_VIOLATION = "23505";

export const missing = (kind: string, id: number) =>
  notFound({ code: `${kind}_not_found`, message: `There is no ${kind} with the id ${id}.` });

/** For `catch` on a write that sets a name: the unique index is the check, so racers cannot both pass. */
export const ifNameTaken =
  (kind: string, name: string | undefined) =>
  (error: unknown): never => {
    if (errorCode(error) !== UNIQUE_VIOLATION) throw error;
    throw conflict({
      code: "name_taken",
      message: `The name "${name}" is taken by another ${kind}.`,
      fix: "Choose another.",
    });
  };

export function requireUnmanaged(what: string, row: { managed: boolean }): void {
  if (!row.managed) return;
  throw conflict({
    code: "managed_by_config",
    message: `The config file owns ${what}.`,
    fix: "Change it there and run `watchbill apply`.",
  });
}

/** Refuses an API edit to a locked row that the file owns, or that changed since it was read. */
export function requireEditable(
  kind: string,
  row: { name: string; managed: boolean; version: number },
  version?: number | null,
): void {
  requireUnmanaged(`the ${kind} "${row.name}"`, row);
  if ((version ?? row.version) === row.version) return;
  throw conflict({
    code: "stale_version",
    message: `The ${kind} "${row.name}" is at version ${row.version}, not ${version}.`,
    fix: "Read it again, and repeat the change.",
  });
}
