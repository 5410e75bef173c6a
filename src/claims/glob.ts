import { GLOB_SYNTAX, globMatcher } from "#shared/glob.ts";

export const STORE_FOLDER = ".stillholds";

export interface Glob {
  /** The leading folders with no wildcard, or the whole of a plain path. */
  base: string;
  /** What every match starts with. */
  prefix: string;
  /** Whether it is a plain path: a file, or a folder with all that it holds. */
  plain: boolean;
  /** The file name, when the last segment has no wildcard. */
  name?: string;
  test(path: string): boolean;
}

export const isWithin = (path: string, folder: string) =>
  folder === "" ||
  (path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/"));

/** Compiles a path or glob, relative to the repository's root. Dotfiles match. */
export function compileGlob(pattern: string): Glob {
  const segments = pattern.split("/");
  const syntaxAt = pattern.search(GLOB_SYNTAX);
  const fixed = syntaxAt < 0 ? -1 : pattern.slice(0, syntaxAt).split("/").length - 1;
  const base = fixed < 0 ? pattern : segments.slice(0, fixed).join("/");
  const last = segments.at(-1) ?? "";
  if (fixed < 0 || (fixed === segments.length - 1 && last === "**")) {
    return {
      base,
      prefix: base && `${base}/`,
      plain: fixed < 0,
      test: (path) => isWithin(path, base),
    };
  }
  const matches = globMatcher(pattern);
  const tail = pattern.replace(/^(.*\/)?\*+\//, "");
  return {
    base,
    prefix: pattern.slice(0, syntaxAt).replace(/\/$/, ""),
    plain: false,
    name: /[\]}]/.test(tail) || GLOB_SYNTAX.test(tail) ? undefined : last,
    test: (path) => isWithin(path, pattern) || matches(path),
  };
}

/** Splits patterns into those that select and a test for those, led by `!`, that leave out. */
export function compilePatterns(patterns: readonly string[]) {
  const include = patterns.filter((pattern) => !pattern.startsWith("!"));
  const exclude = patterns
    .filter((pattern) => pattern.startsWith("!"))
    .map((pattern) => compileGlob(pattern.slice(1)));
  return {
    include,
    // Recording a verdict must not change the evidence of a claim on `**`.
    excluded: (path: string) =>
      isWithin(path, STORE_FOLDER) || exclude.some((glob) => glob.test(path)),
  };
}

/** Whether a glob could match something inside a folder whose content is not listed. */
export function reachesInto(pattern: string, folder: string): boolean {
  const glob = compileGlob(pattern);
  if (isWithin(glob.base, folder)) return true;
  if (!isWithin(folder, glob.base)) return false;
  if (glob.plain || /\{[^}]*\/|\([^)]*\//.test(pattern)) return true;
  const segments = pattern.split("/");
  const names = folder.split("/");
  for (const [index, name] of names.entries()) {
    const segment = segments[index];
    if (segment?.includes("**")) return true;
    if (segment === undefined || !compileGlob(segment).test(name)) return false;
  }
  return true;
}
