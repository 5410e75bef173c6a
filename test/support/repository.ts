import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { addClaim, checkClaims } from "#claims/index.ts";
import { cli, tempFolder } from "./cli.ts";

export const gitEnv = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

export const paths = (...globs) => ({ type: "git_paths_unchanged", paths: globs });

/** Helpers for the real git checkout in `cwd`. */
export function checkout(cwd) {
  const git = (...args) =>
    execFileSync("git", ["-c", "protocol.file.allow=always", ...args], {
      cwd,
      env: { ...process.env, ...gitEnv },
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  /** `null` deletes a file, and `{ link }` makes a symlink. */
  const write = (files) => {
    for (const [name, content] of Object.entries(files)) {
      const path = join(cwd, name);
      rmSync(path, { recursive: true, force: true });
      if (content === null) continue;
      mkdirSync(dirname(path), { recursive: true });
      if (typeof content.link === "string") symlinkSync(content.link, path);
      else writeFileSync(path, content);
    }
  };
  const check = (options) => checkClaims({ cwd, write: false, ...options });
  return {
    cwd,
    git,
    write,
    check,
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    commit(files = {}) {
      write(files);
      git("add", "--all");
      git("commit", "--allow-empty", "--message", "change");
      return git("rev-parse", "HEAD");
    },
    add: (predicate, { text = "A claim", ...fields } = {}, options = {}) =>
      addClaim({ text, while: [predicate].flat(), ...fields }, { cwd, ...options }),
    /** The report on the only claim. */
    only: async (options) => (await check(options)).claims[0],
    state: async (options) => (await check(options)).claims.map(({ state }) => state).join(),
    byText: async (options) =>
      Object.fromEntries((await check(options)).claims.map(({ text, state }) => [text, state])),
    cli: (args, options) => cli(args, { cwd, ...options }),
    clone(...flags) {
      const folder = tempFolder();
      git("clone", ...flags, `file://${cwd}`, folder);
      return checkout(folder);
    },
  };
}

/** A new repository, with a first commit if files are given. */
export function repository(files, ...initFlags) {
  const repo = checkout(tempFolder());
  repo.git("init", "--initial-branch=main", ...initFlags);
  if (files) repo.commit(files);
  return repo;
}
