import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { decodeFile } from "../../lib/encoding.ts";
import { invalid } from "../../lib/errors.ts";
import { type OpencodeSource, PATHS } from "./source.ts";

const FOLDERS = ["teams", "tasks", "agents", "templates"];

function readJson(file: string): unknown {
  try {
    return JSON.parse(decodeFile(readFileSync(file)));
  } catch {
    return null;
  }
}

/** Reads a store, or the one in a project. */
export function readOpencodeStore(directory: string): OpencodeSource {
  const store = [join(directory, ".opencode", "opencode-teams"), directory].find((each) =>
    ["teams", "templates"].some((folder) => existsSync(join(each, folder))),
  );
  if (!store) {
    throw invalid({
      code: "bad_source",
      message: `${directory} holds no opencode-teams store.`,
      fix: "Give the folder with teams/ in it, or the project with .opencode/opencode-teams/.",
    });
  }
  const paths = FOLDERS.filter((folder) => existsSync(join(store, folder)))
    .flatMap((folder) =>
      readdirSync(join(store, folder), { recursive: true, encoding: "utf8" }).map(
        (path) => `${folder}/${path.replaceAll(sep, "/")}`,
      ),
    )
    .filter((path) => Object.values(PATHS).some((pattern) => pattern.test(path)));
  return { files: Object.fromEntries(paths.sort().map((path) => [path, readJson(join(store, path))])) };
}
