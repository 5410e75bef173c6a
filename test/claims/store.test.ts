import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  exportClaims,
  importClaims,
  invalidateClaim,
  listClaims,
  revalidateClaim,
  showClaim,
  supersedeClaim,
} from "#claims/index.ts";
import { tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";
import { paths, repository } from "#test/support/repository.ts";

const record = (id) => `.stillholds/claims/${id}.json`;
const claim = (id, file, dependsOn) => ({ id, text: id, while: [paths(file)], dependsOn });
const lines = (...claims) => claims.map((each) => JSON.stringify(each)).join("\n");

/** leaf depends on middle, which depends on root. */
async function chain() {
  const repo = repository({ a: "1", b: "1" });
  await importClaims(
    [
      claim("leaf", "b", ["middle"]),
      claim("middle", "b", ["root"]),
      claim("root", "a"),
      claim("apart", "b"),
    ],
    repo,
  );
  repo.commit();
  return repo;
}
const states = (root, middle, leaf) => ({ root, middle, leaf, apart: "valid" });

describe("states", () => {
  test("stale stays until the claim is revalidated, from the root down", async () => {
    const repo = await chain();
    repo.commit({ a: "2" });
    await repo.check({ write: true });
    repo.commit({ a: "1" });
    expect(await repo.byText()).toEqual(states("stale", "stale", "stale"));
    await expect(revalidateClaim("mid", repo)).rejects.toThrow("depends on root, which is stale");
    expect((await revalidateClaim("root", repo)).state).toBe("verified");
    expect(await repo.byText()).toEqual(states("valid", "stale", "stale"));
    await revalidateClaim("middle", repo);
    await revalidateClaim("leaf", repo);
    expect(await repo.byText()).toEqual(states("valid", "valid", "valid"));
  });

  test("revalidating before any check does not hide the change from dependants", async () => {
    const repo = await chain();
    await revalidateClaim("root", repo);
    expect(await repo.byText()).toEqual(states("valid", "valid", "valid"));
    repo.commit({ a: "2" });
    await revalidateClaim("root", repo);
    expect(await repo.byText()).toEqual(states("valid", "stale", "stale"));
  });

  test("a dependency that is missing makes its dependants suspect", async () => {
    const repo = await chain();
    repo.write({ [record("root")]: null });
    expect(await repo.byText()).toEqual(states(undefined, "suspect", "suspect"));
  });

  test("retiring is final, and a dependant moves to the replacement", async () => {
    const repo = await chain();
    await expect(supersedeClaim("root", "root", repo)).rejects.toThrow("itself");
    await supersedeClaim("root", "apart", repo);
    expect(await repo.byText()).toEqual(states("superseded", "stale", "stale"));
    expect((await revalidateClaim("middle", repo)).dependsOn).toEqual(["apart"]);
    await invalidateClaim("middle", repo);
    for (const attempt of [revalidateClaim, invalidateClaim]) {
      await expect(attempt("middle", repo)).rejects.toMatchObject({ code: "claim_final" });
    }
    repo.commit({ a: "2" });
    expect(await repo.byText({ write: true })).toEqual(
      states("superseded", "invalidated", "stale"),
    );
  });

  test("a claim that cannot be checked is not revalidated", async () => {
    const repo = repository({ a: "1" });
    const { id } = await repo.add([paths("a"), { type: "command_exit_code", command: ["true"] }]);
    repo.commit({ a: "2" });
    await repo.check({ write: true });
    await expect(revalidateClaim(id, repo)).rejects.toThrow("stays stale");
  });

  test("list shows what was recorded, and looks at no evidence", async () => {
    const repo = repository({ a: "1" });
    await repo.add(paths("a"));
    const listed = () => listClaims({ cwd: repo.cwd })[0].state;
    expect(listed()).toBe("verified");
    await repo.check({ write: true });
    repo.commit({ a: "2" });
    await repo.check({ write: false });
    expect(listed()).toBe("valid");
    await repo.check({ write: true });
    expect(listed()).toBe("stale");
  });

  test("cycles are refused", async () => {
    const repo = await chain();
    const cycle = { code: "dependency_cycle" };
    await expect(revalidateClaim("root", { ...repo, dependsOn: ["leaf"] })).rejects.toMatchObject(
      cycle,
    );
    await expect(
      importClaims([claim("x", "a", ["y"]), claim("y", "a", ["x"])], repo),
    ).rejects.toMatchObject(cycle);
    expect(repo.git("status", "--porcelain")).toBe("");
  });
});

describe("the files", () => {
  test("a check that finds nothing stale leaves git status clean", async () => {
    const repo = await chain();
    await repo.add({ type: "command_exit_code", command: ["true"] });
    repo.commit();
    expect((await repo.check({ write: true })).counts).toMatchObject({ valid: 4, suspect: 1 });
    await repo.check({ write: true, allowCommands: true });
    expect(repo.git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("branches that each make the store and add claims merge", async () => {
    const repo = repository({ a: "1" });
    for (const branch of ["one", "two"]) {
      repo.git("checkout", "-b", branch, "main");
      await repo.add(paths("a"));
      repo.commit();
    }
    repo.git("merge", "one");
    expect(await repo.state()).toBe("valid,valid");
  });

  test("processes at once lose nothing, even after one died holding the lock", async () => {
    const repo = await chain();
    repo.commit({ a: "2" });
    const dead = execFileSync(process.execPath, ["-p", "process.pid"], { encoding: "utf8" }).trim();
    repo.write({ ".stillholds/write.lock": `${dead} ${hostname()}` });
    const adds = ["1", "2", "3"].map((text) => ["add", text, "--evidence", "b"]);
    const results = await Promise.all(
      [["check"], ["invalidate", "leaf"], ["check"], ...adds].map((args) => repo.cli(args)),
    );
    expect(results.map(({ code }) => code)).toEqual([1, 0, 1, 0, 0, 0]);
    expect(await repo.byText()).toEqual({
      ...states("stale", "stale", "invalidated"),
      1: "valid",
      2: "valid",
      3: "valid",
    });
    expect(readdirSync(join(repo.cwd, ".stillholds")).sort()).toEqual([
      ".gitignore",
      "claims",
      "store.json",
    ]);
  });

  test("a slow check does not overwrite a revalidation that overtook it", async () => {
    const repo = await chain();
    const server = await startOrigin({ "/": {} });
    await repo.add({ type: "url_exists", url: server.url });
    repo.commit({ a: "2" });
    server.pages["/"] = async () => revalidateClaim("root", repo).then(() => ({}));
    expect((await repo.byText({ write: true })).root).toBe("stale");
    await server.close();
    expect(showClaim("root", repo).state).toBe("verified");
  });

  test.each([
    ["cut off", (text) => text.slice(0, 50), "not valid JSON"],
    ["empty", () => "", "not valid JSON"],
    ["in conflict", (text) => `<<<<<<< ours\n${text}=======\n>>>>>>> theirs\n`, "merge-conflict"],
    ["given two states", (text) => text.replace('"state"', '"state": "stale", "state"'), "twice"],
    ["misspelt", (text) => text.replace('"paths"', '"path"'), "while.0"],
    [
      "without a pin",
      (text) => JSON.stringify({ ...JSON.parse(text), while: [paths("a")] }),
      "no pin",
    ],
    [
      "without evidence",
      (text) => JSON.stringify({ ...JSON.parse(text), while: [] }),
      "no evidence",
    ],
    ["under another id", (text) => text.replace('"root"', '"other"'), "holds the id"],
    ["pointing outside", (text) => text.replace('"a"', '"../a"'), "stays in the repository"],
    [
      "holding a git option",
      (text) => text.replace(/"commit": "\w+"/, '"commit": "--output=x"'),
      "commit id",
    ],
    ["from a newer version", (text) => text.replace('"format": 1', '"format": 2'), "newer"],
  ])("a record that is %s is named, and nothing is written", async (_, damage, why) => {
    const repo = await chain();
    repo.commit({ b: "2", [record("root")]: damage(repo.read(record("root"))) });
    for (const attempt of [
      () => repo.check({ write: true }),
      () => repo.add(paths("a")),
      () => invalidateClaim("apart", repo),
    ]) {
      await expect(attempt()).rejects.toThrow(new RegExp(`root.json.*${why}`));
    }
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("a store with links in it is refused", async () => {
    const repo = await chain();
    const outside = tempFolder();
    for (const path of [record("root"), ".stillholds/claims", ".stillholds"]) {
      repo.write({ [path]: { link: outside } });
      await expect(repo.add(paths("a"))).rejects.toMatchObject({ code: "store_damaged" });
    }
    expect(readdirSync(outside)).toEqual([]);
  });

  test("a newer store is refused", async () => {
    const repo = await chain();
    repo.write({ ".stillholds/store.json": '{"format":2}' });
    await expect(repo.add(paths("a"))).rejects.toMatchObject({ code: "store_newer" });
  });
});

describe("import", () => {
  const text = `${lines({ text: "Café", while: [paths("a")] })}\r\n\r\n`;

  test.each([
    ["a BOM", Buffer.from(`\ufeff${text}`)],
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["Latin-1", Buffer.from(text, "latin1")],
    ["a list", JSON.stringify([JSON.parse(text)], null, 2)],
  ])("a file with %s reads like a clean one", async (_, data) => {
    const { claims } = await importClaims(data, repository({ a: "1" }));
    expect(claims).toMatchObject([{ text: "Café", state: "verified" }]);
  });

  test.each([
    ["{", "Line 2"],
    [lines({ text: "t", while: [paths("nothing")] }), "Line 2: .*matches no file"],
    [lines({ text: "t", whlie: [] }), "Line 2: .*whlie"],
    [lines({ text: "t", while: [{ type: "vibes" }] }), "Line 2: .*while.0.type"],
    [lines(claim("../x", "a")), "Line 2: .*id"],
    [lines(claim("first", "b")), "Line 2: .*Another claim"],
  ])("%s stops all of it", async (second, message) => {
    const repo = repository({ a: "1", b: "1" });
    await expect(importClaims(`${lines(claim("first", "a"))}\n${second}`, repo)).rejects.toThrow(
      new RegExp(message),
    );
    expect(existsSync(join(repo.cwd, ".stillholds"))).toBe(false);
  });

  test("a source cannot copy a secret into the store", async () => {
    const repo = repository({ a: "1", "notes.md": { link: ".env" } });
    repo.write({ ".env": "TOKEN=hunter2\n" });
    await importClaims(
      [".env:1", "notes.md:1"].map((source) => ({ text: "TOKEN", source, while: [paths("a")] })),
      repo,
    );
    expect(JSON.stringify(exportClaims(repo))).not.toContain("hunter2");
  });

  test("importing again adds nothing, and revives nothing", async () => {
    const repo = repository({ a: "1" });
    await importClaims(text, repo);
    repo.commit({ a: "2" });
    expect(await importClaims(text, repo)).toEqual({ claims: [], skipped: 1 });
    expect(await repo.state()).toBe("stale");
  });

  test("an export keeps its pins and its broken claims", async () => {
    const repo = await chain();
    await invalidateClaim("middle", repo);
    const exported = lines(...exportClaims(repo));
    repo.commit({ ".stillholds": null, a: "2" });
    await importClaims(exported, repo);
    expect(await repo.byText()).toEqual(states("stale", "invalidated", "stale"));
  });
});

describe("a base", () => {
  const failing = async (repo, options) => {
    const { ok, claims } = await repo.check({ base: "main", ...options });
    const broken = claims.filter((each) => each.state === "stale" && !each.preexisting);
    expect(ok).toBe(broken.length === 0);
    return broken.map(({ text }) => text).sort();
  };

  test.each([true, false])(
    "old staleness is excused, and new is not (recorded: %s)",
    async (write) => {
      const repo = await chain();
      repo.commit({ a: "2" });
      await repo.check({ write });
      repo.commit();
      repo.git("checkout", "-b", "work");
      repo.commit({ a: "3" });
      expect(await failing(repo)).toEqual([]);
      repo.commit({ b: "2" });
      expect(await failing(repo, { write: true })).toEqual(["apart"]);
      repo.commit();
      expect(await failing(repo)).toEqual(["apart"]);
    },
  );

  test("what the branch added, revalidated or retired is its own", async () => {
    const repo = await chain();
    repo.git("checkout", "-b", "work");
    repo.commit({ a: "2", c: "1" });
    await repo.add(paths("c"), { text: "added" });
    await repo.add({ type: "file_absent", path: "d" }, { text: "absent" });
    await invalidateClaim("middle", repo);
    await revalidateClaim("root", repo);
    repo.commit({ a: "3", c: "2", d: "" });
    expect(await failing(repo)).toEqual(["absent", "added", "leaf", "root"]);
  });

  test("a change that main made after the fork excuses nothing", async () => {
    const repo = await chain();
    repo.git("branch", "work");
    repo.commit({ a: "2" });
    repo.git("checkout", "work");
    repo.commit({ a: "3" });
    expect(await failing(repo)).toEqual(["leaf", "middle", "root"]);
  });

  test("it works for a store that is not committed, and refuses an unknown ref", async () => {
    const repo = repository({ a: "1", ".gitignore": ".stillholds\n" });
    await repo.add(paths("a"));
    await repo.add({ type: "file_absent", path: "d" }, { text: "absent" });
    repo.commit({ a: "2" });
    repo.git("checkout", "-b", "work");
    repo.commit({ d: "" });
    expect(await failing(repo)).toEqual(["absent"]);
    await expect(repo.check({ base: "--all" })).rejects.toMatchObject({ code: "base_unusable" });
  });
});
