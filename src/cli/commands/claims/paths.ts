import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { ifPresent, relativeTo } from "#claims/disk.ts";
import { findRoot } from "#claims/git/locate.ts";
import { compileGlob } from "#claims/glob.ts";
import { UsageError } from "../../io/errors.ts";

/**
 * A typed path as one from the repository's root. It starts at the current folder, as in git,
 * unless it is there only when read from the root.
 */
export function fromRoot(typed: string): string {
  if (typed === "") return typed;
  if (typed.startsWith("!")) return `!${fromRoot(typed.slice(1))}`;
  const cwd = realpathSync.native(process.cwd());
  const root = findRoot(cwd);
  const path = typed.split(sep).join("/");
  const { base } = compileGlob(path);
  const atRoot =
    !/^\.\.?\//.test(path) && !existsSync(join(cwd, base)) && existsSync(join(root, base));
  // The root has its symlinks resolved, so an absolute path must too.
  const folder = isAbsolute(path) ? ifPresent(() => realpathSync.native(dirname(path))) : undefined;
  const inside = relativeTo(
    root,
    folder ? join(folder, basename(path)) : resolve(atRoot ? root : cwd, path),
  );
  if (inside === undefined) throw new UsageError(`${typed} is outside the repository.`);
  return (inside || ".") + (path.endsWith("/") ? "/" : "");
}

/** As {@link fromRoot} for `FILE:LINE`. Other words on where a claim came from stay as they are. */
export function sourceFromRoot(typed: string | undefined): string | undefined {
  const [, path = "", line = ""] = /^(.*?)(:\d+(?:-\d+)?)?$/s.exec(typed ?? "") ?? [];
  return path && existsSync(path) ? fromRoot(path) + line : typed;
}
