import { posix } from "node:path";
import type { Predicate } from "../../predicates/index.ts";
import { definesScript } from "../../scripts/index.ts";
import type { Mention } from "../reading/reference.ts";
import { upFrom } from "../repository/paths.ts";
import type { Repository } from "../repository/repository.ts";
import { type Fault, NOT_FOUND, removed } from "./kind.ts";

/** The files with one of these names in the folders or above them, nearest first. */
export function definersIn(folders: string[], names: readonly string[]): string[] {
  const places = folders.flatMap(upFrom);
  return [...new Set(places.flatMap((folder) => names.map((name) => posix.join(folder, name))))];
}

/** The first of the files that defines a script or target. Throws if one of them cannot tell. */
export async function definerOf(
  name: string,
  paths: string[],
  repository: Repository,
): Promise<string | undefined> {
  for (const path of paths) {
    const bytes = await repository.bytes(path);
    if (bytes && (await definesScript(path, bytes, name, repository.files))) return path;
  }
  return undefined;
}

export async function proposeScript(
  name: string,
  paths: string[],
  repository: Repository,
): Promise<Predicate | string> {
  const path = await definerOf(name, paths, repository);
  return path ? { type: "script_exists", name, path } : NOT_FOUND;
}

/** The change that took a script or target out of one of the files. */
export async function scriptRemoval(
  { name, example }: Mention,
  paths: string[],
  { past }: Repository,
) {
  for (const path of paths) {
    for (const change of await past.changesTo(path)) {
      const text = await past.text(change.before);
      if (!text.includes(name)) continue;
      // An old version that does not parse says nothing, and the others still can.
      if (!(await definesScript(path, Buffer.from(text), name).catch(() => false))) continue;
      const fault: Fault = removed(
        change,
        `removed it from ${path}`,
        !example || path === paths[0],
      );
      return { fault, text, path };
    }
  }
  return undefined;
}

/** The command as it is written, with another script in it. */
export const withScript = ({ written, name }: Mention, other: string): string =>
  written.slice(0, -name.length) + other;
