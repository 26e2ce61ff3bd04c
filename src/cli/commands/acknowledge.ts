import type { Command } from "commander";
import { withConnection } from "../connect.ts";
import { print, printJson } from "../output.ts";
import { settingsOf } from "../settings.ts";

export const acknowledgeCommand = (program: Command) =>
  program
    .command("acknowledge")
    .description("set a concern aside until it happens again")
    .argument("<concern>", "its id, as `status` shows it")
    .option("--json", "print it as JSON")
    .action((id: string, { json }: { json?: boolean }, command: Command) =>
      withConnection(settingsOf(command), {}, async ({ api }) => {
        const concern = await api.acknowledgeConcern(id);
        if (json) printJson(concern);
        else
          print(
            `Acknowledged until it happens again. ${concern.member_id || concern.robot_name}: ${concern.summary}`,
          );
      }),
    );
