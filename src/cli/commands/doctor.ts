import type { Command } from "commander";
import type { Finding } from "../../lib/findings.ts";
import { withConnection } from "../connect.ts";
import { EXIT, print, printJson, table } from "../output.ts";
import { settingsOf } from "../settings.ts";

const row = ({ status, subject, detail, fix }: Finding) => [
  status,
  subject,
  fix ? `${detail.replace(/\.?$/, ".")} ${fix}` : detail,
];

export const doctorCommand = (program: Command) =>
  program
    .command("doctor")
    .description("check the database, models, tools, channels and subscriptions")
    .option("--json", "print it as JSON")
    .action(({ json }: { json?: boolean }, command: Command) =>
      withConnection(settingsOf(command), { create: true, inspect: true }, async ({ api }) => {
        const report = await api.runDoctor();
        if (json) printJson(report);
        else print(table(report.findings.map(row)) || "There is nothing to check.");
        process.exitCode = report.ok ? EXIT.ok : EXIT.failed;
      }),
    );
