import type { Command } from "commander";
import { plural, print, printJson } from "../output.ts";
import { settingsOf } from "../settings.ts";

export const checkCommand = (program: Command) =>
  program
    .command("check")
    .description("validate the config, with no database")
    .option("--json", "print it with its defaults, references as written and secrets masked")
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      const { loadConfig, maskedConfig } = await import("../../config/load.ts");
      const { withSchemas } = await import("../../config/schemas.ts");
      const { configPath, env } = settingsOf(command);
      const config = await withSchemas(loadConfig(configPath, env));
      if (json) return printJson(maskedConfig(config));
      const count = (section: object, noun: string) => plural(Object.keys(section).length, noun);
      const { robots, agents, channels } = config.file;
      print(
        `${configPath} is valid: ${count(robots, "robot")}, ${count(agents, "agent")}, ${count(channels, "channel")}.`,
      );
    });
