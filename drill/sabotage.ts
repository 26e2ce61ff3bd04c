// A drill that cannot fail proves nothing, so it can be run on a copy with one safeguard cut out.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** For each safeguard: a built file, the code to take out of it, and what to put there. */
const CUTS = {
  fencing: [
    [
      "db/jobs/leases.js",
      /\.set\(\{ attempt: lease\.attempt, \.\.\.changes \}\)[^;]*?"=", lease\.attempt\)/,
      '.set({ resumes: 0, ...changes }).where("id", "=", lease.row)',
    ],
    ["runs/journal/transcript.js", / and job_id = \S+ and attempt = [^`]+/, ""],
    ["runs/journal/batch.js", / and run\.job_id = given\.job_id and run\.attempt = given\.attempt/, ""],
  ],
  journal: [["runs/journal/transcript.js", /rows\.map\(\(row\) => row\.entry\)/, "[]"]],
  reservations: [["runs/budgets/reservations.js", /!run\.delegated && !monthly/, "true"]],
};

/** The program to drill: the built one, or a copy of it in `folder` that lacks a safeguard. */
export function programFor(without, folder) {
  if (!without) return join(ROOT, "dist/cli/main.js");
  if (!Object.hasOwn(CUTS, without))
    throw new Error(`--without takes one of: ${Object.keys(CUTS).join(", ")}.`);
  for (const name of ["dist", "package.json"])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  for (const [file, safeguard, instead] of CUTS[without]) {
    const path = join(folder, "dist", file);
    const code = readFileSync(path, "utf8");
    if (!safeguard.test(code))
      throw new Error(`${file} no longer holds ${safeguard}. Update drill/sabotage.ts.`);
    writeFileSync(path, code.replace(safeguard, instead));
  }
  return join(folder, "dist/cli/main.js");
}
