import { lstatSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { errnoOf } from "./errors.ts";

/** Runs a file operation, giving `undefined` when there is no such file. Other faults throw. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    const code = errnoOf(error);
    if (code === "ENOENT" || code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** An absolute path as one relative to `root` with forward slashes, if it is inside. */
export function relativeTo(root: string, absolute: string): string | undefined {
  const path = relative(root, absolute).split(sep).join("/");
  return isAbsolute(path) || path === ".." || path.startsWith("../") ? undefined : path;
}

/** Where a path leads once symlinks are followed. Throws if that is outside, or inside `.git`. */
export function realPath(root: string, path: string): string | undefined {
  const real = ifPresent(() => realpathSync.native(join(root, path)));
  if (real === undefined) return undefined;
  const inside = relativeTo(root, real);
  if (inside === undefined || /(^|\/)\.git(\/|$)/i.test(inside)) {
    throw new Error(`${path} is a link that leads out of the repository's files`);
  }
  return inside;
}

/** The bytes of a regular file. A pipe or a device would block for ever, so it is refused. */
export function readRegular(path: string, name = path): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error(`${name} is not a regular file`);
  if (stats.size > CLAIM_LIMITS.fileBytes) throw tooLarge(name);
  return readFileSync(path);
}

export const tooLarge = (name: string) =>
  new Error(`${name} is over the limit of ${CLAIM_LIMITS.fileBytes} bytes`);

export function readInside(root: string, path: string): Buffer | undefined {
  const real = realPath(root, path);
  return real === undefined ? undefined : readRegular(join(root, real), path);
}

/** The files at or below a path, without entering `.git`, linked folders or those in `skip`. */
export function walk(root: string, base: string, skip: ReadonlySet<string>): string[] {
  if (realPath(root, base) === undefined) return [];
  if (!statSync(join(root, base)).isDirectory()) return [base];
  const files: string[] = [];
  const folders = [base];
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (entry.name === ".git" || skip.has(path)) continue;
      (entry.isDirectory() ? folders : files).push(path);
    }
    if (files.length + folders.length > CLAIM_LIMITS.diskEntries) {
      throw new Error(`${base || "the repository"} has over ${CLAIM_LIMITS.diskEntries} entries`);
    }
  }
  return files;
}

export const lstatIfPresent = (path: string) => ifPresent(() => lstatSync(path));
