import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { describeError, invalid } from "../../lib/errors.ts";
import { suggest } from "../../lib/text.ts";
import { printJson, tell } from "../output.ts";
import { settingsOf } from "../settings.ts";

const EXAMPLES = fileURLToPath(new URL("../../../examples", import.meta.url));
const CONFIG = "watchbill.yaml";

function exampleFolder(name: string): string {
  const names = readdirSync(EXAMPLES).filter((each) => existsSync(join(EXAMPLES, each, CONFIG)));
  if (names.includes(name)) return join(EXAMPLES, name);
  throw invalid({
    code: "unknown_example",
    message: `There is no example "${name}".`,
    fix: suggest(name, names),
  });
}

/** Copies the config, and the example's other files where their names are free. Gives what it wrote. */
async function copyExample(folder: string, configPath: string): Promise<string[]> {
  const { editorSchema, SCHEMA_FILE } = await import("../../config/editor-schema.ts");
  const beside = (name: string) => join(dirname(configPath), name);
  mkdirSync(dirname(configPath), { recursive: true });
  copyFileSync(join(folder, CONFIG), configPath, constants.COPYFILE_EXCL);
  const others = readdirSync(folder).filter(
    (name) => name !== CONFIG && !name.startsWith(".") && !existsSync(beside(name)),
  );
  for (const name of others) copyFileSync(join(folder, name), beside(name));
  writeFileSync(beside(SCHEMA_FILE), `${JSON.stringify(editorSchema())}\n`);
  return [configPath, ...[...others, SCHEMA_FILE].map(beside)];
}

export const initCommand = (program: Command) =>
  program
    .command("init")
    .description("write a commented config, and its JSON Schema for editors")
    .option("--example <name>", "digest, incident or review, rather than the starter")
    .action(async ({ example }: { example?: string }, command: Command) => {
      const { configPath, configWasNamed } = settingsOf(command);
      const folder = exampleFolder(example ?? "starter");
      const fix = "Give another path with --config.";
      if (existsSync(configPath))
        throw invalid({
          code: "cannot_init",
          message: `${configPath} exists already, and was left as it is.`,
          fix,
        });
      const written = await copyExample(folder, configPath).catch((error: unknown) => {
        throw invalid({
          code: "cannot_init",
          message: `Cannot write ${configPath} (${describeError(error)}).`,
          fix,
        });
      });
      const next = example
        ? `See ${written.find((path) => path.endsWith("README.md")) ?? join(folder, "README.md")} for what to set.`
        : "Try `watchbill run disk-space`, then `watchbill serve`.";
      const flag = configWasNamed ? ` Give each command --config ${configPath}.` : "";
      tell(`Wrote ${written.join(", ")}. ${next}${flag}`);
    });

export const schemaCommand = (program: Command) =>
  program
    .command("schema")
    .description("print the config's JSON Schema, for editors")
    .action(async () => printJson((await import("../../config/editor-schema.ts")).editorSchema()));
