import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { sql } from "kysely";
import { DEFAULT_WORKSPACE, isSharedWith } from "../../access/actor.ts";
import { currentCatalog } from "../../agents/catalog.ts";
import { type Core, type Tx, transact } from "../../db/core.ts";
import { takeLock } from "../../db/locks.ts";
import { appendEvent, type ChangeOf } from "../../events/append.ts";
import { describeError, errorCode, forbidden, invalid, notFound, Problem } from "../../lib/errors.ts";
import { suggest } from "../../lib/text.ts";
import { parseInput } from "../../lib/validation.ts";
import { BUILT_IN_TEMPLATES, parseTemplateFile, type Template, TemplateName } from "./schema.ts";

const MAX_FILE_SIZE = 1024 * 1024;

/** The folder of templates, if this workspace may use it so. Only the default one writes there. */
export async function templateFolder(
  core: Core,
  workspaceId: string,
  use: "read" | "write",
): Promise<string> {
  const { directory, templates } = await currentCatalog(core, workspaceId);
  if (use === "read" ? isSharedWith(templates, workspaceId) : workspaceId === DEFAULT_WORKSPACE)
    return resolve(directory, templates.directory);
  throw forbidden({
    code: "templates_not_shared",
    message: `This workspace may not ${use} templates.`,
    fix: "They belong to the default workspace, which lets others read them with templates.workspaces.",
  });
}

const fileOf = (folder: string, name: string) => join(folder, `${parseInput(TemplateName, name)}.json`);

const ifAbsent =
  <T>(fallback: T) =>
  (error: unknown) =>
    errorCode(error) === "ENOENT" ? fallback : Promise.reject(error);

export async function templateNames(folder: string): Promise<string[]> {
  const files = await readdir(folder).catch(ifAbsent([]));
  return files.flatMap((file) => /^([a-z0-9-]{1,100})\.json$/.exec(file)?.[1] ?? []).sort();
}

const noSuchTemplate = async (folder: string, name: string) =>
  notFound({
    code: "template_not_found",
    message: `There is no template "${name}".`,
    fix: suggest(name, await templateNames(folder)),
  });

export async function readTemplate(folder: string, name: string): Promise<Template> {
  const file = fileOf(folder, name);
  try {
    const found = await stat(file);
    if (!found.isFile() || found.size > MAX_FILE_SIZE) throw new Error("It is not a file of at most 1 MiB.");
    return parseTemplateFile(name, await readFile(file));
  } catch (error) {
    if (errorCode(error) === "ENOENT") throw await noSuchTemplate(folder, name);
    const message = `The template file ${name}.json is invalid. ${describeError(error)}`;
    throw invalid({ code: "invalid_template", message });
  }
}

const readIfValid = (folder: string, name: string) =>
  readTemplate(folder, name).catch((error: unknown) =>
    error instanceof Problem ? undefined : Promise.reject(error),
  );

export async function listTemplates(folder: string): Promise<Template[]> {
  const templates = await Promise.all((await templateNames(folder)).map((name) => readIfValid(folder, name)));
  return templates.filter((template) => template !== undefined);
}

/** A database lock, so that it holds between servers and ends with a crash. */
const lockTemplates = (tx: Tx) => sql.raw(takeLock("templates")).execute(tx.db);

const report = (tx: Tx, change: ChangeOf<"template">, template: string) =>
  appendEvent(tx, { type: `template.${change}`, workspaceId: DEFAULT_WORKSPACE, payload: { template } });

/** Readers see the old file or the new one, never part of either. */
async function replaceFile(folder: string, template: Template): Promise<void> {
  const file = fileOf(folder, template.name);
  const draft = `${file}.${randomUUID()}.tmp`;
  await mkdir(folder, { recursive: true });
  try {
    await writeFile(draft, `${JSON.stringify(template, null, 2)}\n`, { flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

export async function saveTemplate(tx: Tx, folder: string, given: Template): Promise<Template> {
  await lockTemplates(tx);
  const updatedAt = tx.now.toISOString();
  const createdAt = (await readIfValid(folder, given.name))?.createdAt ?? updatedAt;
  const template = { ...given, createdAt, updatedAt };
  await replaceFile(folder, template);
  report(tx, "saved", template.name);
  return template;
}

/** Writes each template whose name is free. */
export async function addTemplates(tx: Tx, folder: string, templates: Template[]): Promise<void> {
  await lockTemplates(tx);
  const taken = await templateNames(folder);
  for (const template of templates.filter(({ name }) => !taken.includes(name)))
    await replaceFile(folder, { ...template, createdAt: template.createdAt ?? tx.now.toISOString() });
}

export async function deleteTemplate(tx: Tx, folder: string, name: string): Promise<void> {
  const file = fileOf(folder, name);
  await lockTemplates(tx);
  if (!(await templateNames(folder)).includes(name)) throw await noSuchTemplate(folder, name);
  await rm(file);
  report(tx, "deleted", name);
}

/** A folder that cannot be written costs the built-in templates, not the server. */
export const installBuiltInTemplates = (core: Core) =>
  transact(core, async (tx) =>
    addTemplates(tx, await templateFolder(tx, DEFAULT_WORKSPACE, "write"), BUILT_IN_TEMPLATES),
  ).catch((error: unknown) =>
    core.log.warn(`Cannot write the built-in templates (${describeError(error)}). Set templates.directory.`),
  );
