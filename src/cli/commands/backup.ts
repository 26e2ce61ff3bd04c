import { statSync } from "node:fs";
import type { Command } from "commander";
import { secretKeyFile, secretKeyOf } from "../../server/secret-key.ts";
import { requireData } from "../connect.ts";
import { refuseUrl, withDatabase } from "../database.ts";
import { print, printJson, tell } from "../output.ts";
import { type CommandSettings, settingsOf } from "../settings.ts";

const defaultName = () => `watchbill-${new Date().toISOString().replace(/\.\d+|:/g, "")}.backup`;

const whereKeyIs = ({ variables, dataDir }: CommandSettings) =>
  variables.WATCHBILL_SECRET_KEY || variables.DATABASE_URL ? "WATCHBILL_SECRET_KEY" : secretKeyFile(dataDir);

export const backupCommand = (program: Command) =>
  program
    .command("backup")
    .description("write the database to one file, consistently, while servers run")
    .argument("[file]", "the default is named after the time")
    .option("--json", "print it as JSON")
    .action(async (given: string | undefined, { json }: { json?: boolean }, command: Command) => {
      const [settings, file] = [settingsOf(command), given ?? defaultName()];
      refuseUrl(settings);
      await requireData(settings);
      const { writeBackup } = await import("../../maintenance/backup/backup.ts");
      const { made_at } = await withDatabase(settings, (client) =>
        writeBackup(client, file, () => secretKeyOf(settings)),
      );
      const [bytes, key_in] = [statSync(file).size, whereKeyIs(settings)];
      if (json) printJson({ file, bytes, made_at, key_in });
      else print(`Wrote ${file} (${Math.ceil(bytes / 1024).toLocaleString("en")} KB).`);
      tell(
        `Restoring its secrets needs the key in ${key_in}. Keep a copy of that key, apart from the backup.`,
      );
    });
