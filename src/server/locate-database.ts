import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Cluster, openCluster } from "../db/embedded/cluster.ts";
import { describeError, invalid, Problem } from "../lib/errors.ts";
import { redact, rememberUrlPassword } from "../lib/redaction.ts";
import type { Settings } from "./settings.ts";
import type { Teardown } from "./teardown.ts";

function prepareDataFolder(dataDir: string): void {
  try {
    const isNew = mkdirSync(dataDir, { recursive: true, mode: 0o700 }) !== undefined;
    if (isNew) writeFileSync(join(dataDir, ".gitignore"), "*\n");
  } catch (error) {
    throw invalid({
      code: "bad_data_folder",
      message: `Cannot make the data folder (${describeError(error)}).`,
      fix: "Choose another with --data.",
    });
  }
}

function checkedUrl(url: string): string {
  if (!/^postgres(?:ql)?:\/\//.test(url)) {
    throw invalid({
      code: "bad_database_url",
      message: "DATABASE_URL is not a PostgreSQL URL.",
      fix: "Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, or unset it to use a private database.",
    });
  }
  rememberUrlPassword(url);
  return url;
}

export function cannotUse(url: string) {
  return (error: unknown): never => {
    if (error instanceof Problem) throw error;
    const where = URL.canParse(url) ? ` at ${new URL(url).host}${new URL(url).pathname}` : "";
    throw invalid({
      code: "database_unreachable",
      message: redact(`Cannot use the database${where} (${describeError(error)}).`),
      fix: "Check DATABASE_URL and that PostgreSQL is running, or unset it to use a private database.",
    });
  };
}

/** DATABASE_URL, or else the private cluster, started if need be. */
export async function locateDatabase(
  { dataDir, variables }: Settings,
  teardown: Teardown,
): Promise<{ url: string; cluster?: Cluster }> {
  prepareDataFolder(dataDir);
  if (variables.DATABASE_URL) return { url: checkedUrl(variables.DATABASE_URL) };
  const cluster = await openCluster(dataDir);
  teardown.add(cluster.leave);
  return { url: cluster.url, cluster };
}
