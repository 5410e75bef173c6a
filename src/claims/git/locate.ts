import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ifPresent } from "../disk.ts";
import { STORE_FOLDER } from "../glob.ts";

/** What git exports to a hook about the repository that the hook runs in. */
const REPOSITORY_VARIABLES = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_COMMON_DIR",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_SHALLOW_FILE",
  "GIT_GRAFT_FILE",
  "GIT_PREFIX",
];
const PATHSPEC_VARIABLES = ["LITERAL", "GLOB", "NOGLOB", "ICASE"].map(
  (name) => `GIT_${name}_PATHSPECS`,
);

const real = (path: string) => ifPresent(() => realpathSync.native(path));

function nearest(start: string, name: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, name))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/** The repository's root. It is found without git, so that a missing git is doubt and no crash. */
export function findRoot(cwd: string): string {
  const start = realpathSync.native(cwd);
  return nearest(start, ".git") ?? nearest(start, STORE_FOLDER) ?? start;
}

/** The git folder of a checkout. In a linked worktree or a submodule, `.git` is a file naming it. */
export function gitFolder(root: string): string | undefined {
  const path = join(root, ".git");
  if (!ifPresent(() => statSync(path))?.isFile()) return real(path);
  const target = /^gitdir: (.+)$/m.exec(readFileSync(path, "utf8"))?.[1];
  return target === undefined ? path : (real(resolve(root, target.trim())) ?? path);
}

/** The environment without anything that points git at a particular repository. */
export function neutralEnvironment(): NodeJS.ProcessEnv {
  const env = { ...process.env };
  for (const name of [...REPOSITORY_VARIABLES, ...PATHSPEC_VARIABLES]) delete env[name];
  return env;
}

/**
 * The environment for git in `root`. A hook's variables are kept for the hook's own repository,
 * where they name the index being committed, and dropped for any other.
 */
export function gitEnvironment(root: string): NodeJS.ProcessEnv {
  const env = neutralEnvironment();
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE } = process.env;
  const named = GIT_DIR ?? (GIT_INDEX_FILE && dirname(GIT_INDEX_FILE));
  const own = gitFolder(root);
  const isOurs = own
    ? named && real(named) === own
    : GIT_DIR && GIT_WORK_TREE && real(GIT_WORK_TREE) === root;
  if (isOurs) {
    if (GIT_DIR) Object.assign(env, { GIT_DIR: resolve(GIT_DIR), GIT_WORK_TREE: root });
    if (GIT_INDEX_FILE) env.GIT_INDEX_FILE = resolve(GIT_INDEX_FILE);
  }
  // With a broken `.git`, git would go on to answer for a repository further up.
  return { ...env, GIT_CEILING_DIRECTORIES: dirname(root) };
}
