import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";

/** A cluster's folders: its data, and where its socket is. */
export interface ClusterPaths {
  folder: string;
  socket: string;
}

/** PostgreSQL fills a lock file straight after making it, so one that stays empty was cut off. */
const FILLED_WITHIN_MS = 1000;

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Empty if there is no such process. */
function commandLineOf(pid: number): string {
  if (process.platform === "linux")
    return orNothing(() => fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")) ?? "";
  const { stdout, error } = spawnSync("ps", ["-ww", "-o", "args=", "-p", String(pid)], { encoding: "utf8" });
  if (error) throw error;
  return stdout;
}

/** After a reboot, or in a copy of the folder, a lock file's number is some other process's, even another PostgreSQL's. */
function servesCluster(pid: number, { folder, socket }: ClusterPaths): boolean {
  const command = commandLineOf(pid);
  if (!/(?:^|\/)postgres\s/.test(command)) return false;
  // A postmaster works in its data folder. Where the system does not show that, its arguments do.
  const workplace = orNothing(() => fs.statSync(`/proc/${pid}/cwd`));
  if (!workplace) return [socket, folder].some((path) => `${command.trim()} `.includes(` ${path} `));
  const { dev, ino } = fs.statSync(folder);
  return workplace.dev === dev && workplace.ino === ino;
}

/** The number is negative for PostgreSQL in single-user mode. */
const pidIn = (lockFile: string) =>
  orNothing(() => Math.abs(Number.parseInt(fs.readFileSync(lockFile, "utf8"), 10))) || undefined;

const pidFile = ({ folder }: ClusterPaths) => join(folder, "postmaster.pid");

/** The process that is running this cluster, if one is. */
export function postmasterPid(paths: ClusterPaths): number | undefined {
  const pid = pidIn(pidFile(paths));
  return pid && servesCluster(pid, paths) ? pid : undefined;
}

function isLeftOver(lockFile: string, paths: ClusterPaths): boolean {
  const pid = pidIn(lockFile);
  if (!pid) {
    const found = fs.statSync(lockFile, { throwIfNoEntry: false });
    return found !== undefined && Math.abs(Date.now() - found.mtimeMs) > FILLED_WITHIN_MS;
  }
  // A dead process's file is left to PostgreSQL, which also waits for that process's children.
  const isAlive = orNothing(() => process.kill(pid, 0));
  return Boolean(isAlive) && !servesCluster(pid, paths) && pidIn(lockFile) === pid;
}

/** Removes the lock files that PostgreSQL would wrongly take for a running server's. */
export function removeLeftOverLocks(paths: ClusterPaths): void {
  for (const lockFile of [pidFile(paths), join(paths.socket, ".s.PGSQL.5432.lock")])
    if (isLeftOver(lockFile, paths)) fs.rmSync(lockFile, { force: true });
}
