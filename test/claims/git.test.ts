import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempFolder } from "#test/support/cli.ts";
import { checkout, paths, repository } from "#test/support/repository.ts";

const FILES = {
  "src/auth/jwt.ts": "jwt\n",
  "src/auth/.env.sample": "A=1\n",
  "src/authz.ts": "z\n",
};
const uncommitted = { includeUncommitted: true };

async function claimed(...flags) {
  const repo = repository(FILES, ...flags);
  await repo.add(paths("src/auth/**"));
  repo.commit();
  return repo;
}

describe("git_paths_unchanged", () => {
  test.each([
    ["an edit", { "src/auth/jwt.ts": "cookie\n" }, ["src/auth/jwt.ts"]],
    ["a new file", { "src/auth/deep/new.ts": "" }, ["src/auth/deep/new.ts"]],
    ["a deleted dotfile", { "src/auth/.env.sample": null }, ["src/auth/.env.sample"]],
    [
      "a rename",
      { "src/auth/jwt.ts": null, "src/auth/a.ts": "jwt\n" },
      ["src/auth/a.ts", "src/auth/jwt.ts"],
    ],
    ["losing every file", { "src/auth": null }, ["src/auth/.env.sample", "src/auth/jwt.ts"]],
  ])("%s is named, with the pinned commit", async (_, change, changed) => {
    const repo = await claimed();
    repo.commit({ "src/authz.ts": "a neighbour\n" });
    expect(await repo.state()).toBe("valid");
    repo.commit(change);
    expect(await repo.only()).toMatchObject({
      state: "stale",
      changed,
      since: repo.git("rev-parse", "HEAD~3"),
    });
  });

  test.each([
    ["app/(shop)/[id]/page.tsx", "app/(shop)/[id]/page.tsx"],
    ["app/(shop)/[...slug]/*.tsx", "app/(shop)/[...slug]/page.tsx"],
    ["**/*.{ts,tsx}", ".hidden/a b/naïve 名前.ts"],
    ["**/*.txt", 'new\nline/"quoted"\t.txt'],
    ["**/+page.svelte", "src/routes/+page.svelte"],
    ["--output=x", "--output=x"],
    ["./docs//", "docs/a.md"],
    ["packages/*/", "packages/ui/src/a.ts"],
    ["v[12].sql", "v2.sql"],
  ])("%j watches %j", async (glob, file) => {
    const repo = repository({ [file]: "1" });
    await repo.add(paths(glob));
    expect(await repo.state(uncommitted)).toBe("valid");
    repo.write({ [file]: "2" });
    expect(await repo.only(uncommitted)).toMatchObject({ state: "stale", changed: [file] });
    repo.commit();
    expect(await repo.only()).toMatchObject({ state: "stale", changed: [file] });
  });

  test.runIf(process.platform === "linux")("names that are not UTF-8 stay apart", async () => {
    const repo = repository({ "d/a": "" });
    const name = (byte) => Buffer.concat([Buffer.from(`${repo.cwd}/d/`), Buffer.from([byte])]);
    writeFileSync(name(0xe8), "1");
    writeFileSync(name(0xe9), "1");
    repo.commit();
    await repo.add(paths("d"));
    writeFileSync(name(0xe8), "2");
    repo.commit();
    expect(await repo.only()).toMatchObject({ state: "stale", changed: ["d/è"] });
  });

  test("exclusions, file modes and the store itself do not count", async () => {
    const repo = repository(FILES);
    await repo.add(paths("**", "!**/*.test.ts"));
    chmodSync(join(repo.cwd, "src/authz.ts"), 0o755);
    repo.commit({ "src/auth/jwt.test.ts": "test" });
    expect(await repo.state()).toBe("valid");
  });

  test("a squash and a shallow clone decide from content", async () => {
    const repo = await claimed();
    repo.git("checkout", "--orphan", "squashed");
    repo.commit();
    const clone = repo.clone("--depth=1");
    expect(await clone.state()).toBe("valid");
    clone.commit({ "src/auth/jwt.ts": "cookie" });
    expect(await clone.only()).toMatchObject({
      state: "stale",
      reason: expect.stringContaining("lacks the pinned"),
    });
  });

  test("a linked worktree has its own HEAD", async () => {
    const repo = await claimed();
    const linked = checkout(tempFolder());
    repo.git("worktree", "add", "-b", "other", linked.cwd);
    linked.commit({ "src/auth/jwt.ts": "cookie" });
    expect([await repo.state(), await linked.state({ write: true })]).toEqual(["valid", "stale"]);
  });

  test("a SHA-256 repository works", async () => {
    const repo = await claimed("--object-format=sha256");
    repo.write({ "src/auth/jwt.ts": "cookie" });
    expect((await repo.only(uncommitted)).changed).toEqual(["src/auth/jwt.ts"]);
  });

  test("what a symlink leads to is evidence too", async () => {
    const repo = repository({ "real/a.md": "1", "docs/a.md": { link: "../real/a.md" } });
    await repo.add(paths("docs/**"));
    repo.commit({ "real/a.md": "2" });
    expect(await repo.only()).toMatchObject({ state: "stale", changed: ["real/a.md"] });
  });

  test("each pattern must match something", async () => {
    const repo = repository(FILES);
    await expect(repo.add(paths("src/auth/**", "src/atuh/**"))).rejects.toThrow(
      /atuh.*matches no file/,
    );
    await expect(repo.add(paths("jwt.ts"))).rejects.toThrow("did you mean src/auth/jwt.ts?");
    await expect(repo.add(paths("src/auth/**", "!src"))).rejects.toThrow("leave nothing");
  });
});

describe("uncommitted work", () => {
  test.each([
    ["an edit", (repo) => repo.write({ "src/auth/jwt.ts": "cookie" })],
    ["a deletion", (repo) => repo.write({ "src/auth/jwt.ts": null })],
    ["an untracked file", (repo) => repo.write({ "src/auth/new.ts": "" })],
    [
      "a staged edit that the work tree undoes",
      (repo) => {
        repo.write({ "src/auth/jwt.ts": "cookie" });
        repo.git("add", "src");
        repo.write(FILES);
      },
    ],
    [
      "a staged deletion of a file that is still on disk",
      (repo) => repo.git("rm", "--cached", "src/auth/jwt.ts"),
    ],
    [
      "an edit behind assume-unchanged",
      (repo) => {
        repo.git("update-index", "--assume-unchanged", "src/auth/jwt.ts");
        repo.write({ "src/auth/jwt.ts": "cookie" });
      },
    ],
  ])("%s counts only when asked for", async (_, change) => {
    const repo = await claimed();
    change(repo);
    expect([await repo.state(), await repo.state(uncommitted)]).toEqual(["valid", "stale"]);
  });

  test("a sparse checkout has not lost its files", async () => {
    const repo = await claimed();
    repo.git("sparse-checkout", "set", ".stillholds");
    expect(await repo.state(uncommitted)).toBe("valid");
  });

  test("autocrlf changes no pin, of a clean file or an edited one", async () => {
    const repo = repository(FILES);
    const evidence = [paths("src/auth/**"), { type: "file_checksum", path: "src/auth/jwt.ts" }];
    await repo.add(evidence, { text: "before" });
    repo.commit();
    const windows = repo.clone("--config=core.autocrlf=true");
    expect(windows.read("src/auth/jwt.ts")).toBe("jwt\r\n");
    expect(await windows.state(uncommitted)).toBe("valid");
    windows.write({ "src/auth/jwt.ts": "cookie\r\n" });
    await windows.add(evidence, { text: "after" }, uncommitted);
    windows.commit();
    expect(await windows.byText()).toEqual({ before: "stale", after: "valid" });
  });

  test("evidence pinned ahead of HEAD is suspect until it is committed, and stale if dropped", async () => {
    const repo = repository(FILES);
    repo.write({ "src/auth/new.ts": "new" });
    await expect(repo.add(paths("src/auth/new.ts"))).rejects.toThrow("--include-uncommitted");
    await repo.add(paths("src/auth/**"), {}, uncommitted);
    expect(await repo.state({ write: true })).toBe("suspect");
    repo.write({ "src/auth/new.ts": null });
    expect(await repo.state()).toBe("stale");
    repo.commit({ "src/auth/new.ts": "new" });
    expect(await repo.state()).toBe("valid");
  });

  test("pinning HEAD under an edited file warns", async () => {
    const repo = repository(FILES);
    repo.write({ "src/auth/jwt.ts": "cookie" });
    const notes = [];
    await repo.add(paths("src/auth/**"), {}, { onNote: (note) => notes.push(note) });
    expect(notes).toEqual([expect.stringContaining("--include-uncommitted")]);
  });

  test("a repository with no commit says so, and works from the work tree", async () => {
    const repo = repository();
    repo.write(FILES);
    await expect(repo.add(paths("src/**"))).rejects.toThrow("no commit yet");
    await repo.add(paths("src/**"), {}, uncommitted);
    expect([await repo.state(), await repo.state(uncommitted)]).toEqual(["suspect", "valid"]);
    repo.commit();
    expect(await repo.state()).toBe("valid");
  });
});

describe("submodules", () => {
  async function withSubmodule() {
    const library = repository({ "src/a.c": "1", README: "1" });
    const repo = repository({ "main.c": "1" });
    repo.git("submodule", "add", library.cwd, "vendor/lib");
    repo.commit();
    await repo.add(paths("vendor/lib/src/*.c"), { text: "inside" });
    await repo.add(paths("**/*.c"), { text: "across" });
    await repo.add({ type: "file_checksum", path: "vendor/lib/src/a.c" }, { text: "file" });
    await repo.add(paths("*.c"), { text: "outside" });
    repo.commit();
    return { repo, inner: checkout(join(repo.cwd, "vendor/lib")) };
  }
  const all = (state) => ({ inside: state, across: state, file: state, outside: "valid" });

  test("a bump is looked into", async () => {
    const { repo, inner } = await withSubmodule();
    inner.commit({ README: "2" });
    repo.commit();
    expect(await repo.byText()).toEqual(all("valid"));
    inner.write({ "src/a.c": "2" });
    expect(await repo.byText(uncommitted)).toEqual(all("stale"));
    inner.commit();
    repo.commit();
    expect(await repo.byText()).toEqual(all("stale"));
  });

  test("a bump that is not checked out is doubt", async () => {
    const { repo, inner } = await withSubmodule();
    expect(await repo.clone().byText()).toEqual({ ...all("valid"), file: "suspect" });
    inner.commit({ "src/a.c": "2" });
    repo.commit();
    expect(await repo.clone().byText()).toEqual(all("suspect"));
  });

  test("a hook's variables do not follow git into a submodule", async () => {
    const { repo, inner } = await withSubmodule();
    inner.commit({ README: "2" });
    repo.commit();
    const env = { GIT_DIR: join(repo.cwd, ".git"), GIT_INDEX_FILE: ".git/index" };
    expect((await repo.cli(["check", "--strict", "--include-uncommitted"], { env })).code).toBe(0);
  });
});

describe("a hook's environment", () => {
  const args = ["check", "--strict", "--no-write", "--include-uncommitted"];

  test("its index is used for its own repository", async () => {
    const repo = await claimed();
    repo.write({ "src/auth/jwt.ts": "cookie" });
    repo.git("add", "src");
    repo.git("read-tree", "--index-output=.git/next-index", repo.git("write-tree"));
    repo.git("reset", "--hard");
    expect((await repo.cli(args)).code).toBe(0);
    expect((await repo.cli(args, { env: { GIT_INDEX_FILE: ".git/next-index" } })).code).toBe(1);
  });

  test("another repository's is dropped", async () => {
    const repo = await claimed();
    const other = join(repository({ a: "" }).cwd, ".git");
    const env = { GIT_DIR: other, GIT_INDEX_FILE: join(other, "index") };
    expect((await repo.cli(args, { env })).code).toBe(0);
  });
});

describe("git_commit_reachable", () => {
  const reachable = (commit, ref) => ({ type: "git_commit_reachable", commit, ref });

  test("it fails once history is rewritten", async () => {
    const repo = repository({ a: "1" });
    repo.commit({ a: "2" });
    await repo.add(reachable("HEAD", "main"));
    repo.git("commit", "--allow-empty", "--message=later");
    expect(await repo.state()).toBe("valid");
    repo.git("reset", "--hard", "HEAD~2");
    expect(await repo.state()).toBe("stale");
  });

  test("a shallow clone and a missing ref are doubt", async () => {
    const repo = repository({ a: "1" });
    await repo.add(reachable("HEAD", "main"));
    repo.commit();
    expect(await repo.clone("--depth=1").state()).toBe("suspect");
    repo.git("branch", "--move", "trunk");
    expect(await repo.state()).toBe("suspect");
  });

  test.each(["--output=x", "a\nb", "HEAD:a", "main@{u}"])("%j is no ref", async (ref) => {
    await expect(repository({ a: "" }).add(reachable("HEAD", ref))).rejects.toThrow("ref: must be");
  });
});
