import { describe, expect, test } from "vitest";
import { evaluatePredicates, pinPredicates } from "#claims/index.ts";
import { tempFolder } from "#test/support/cli.ts";
import { checkout, repository } from "#test/support/repository.ts";

const absent = (...paths) => ({ type: "text_absent", paths, pattern: "req.cookies[" });
const present = (...paths) => ({ ...absent(...paths), type: "text_present" });

describe("text", () => {
  test("text_absent names the line, and is doubt once a glob matches nothing", async () => {
    const repo = repository({
      "src/a.ts": "reqXcookies[",
      "lib/b.ts": "",
      "src/a.md": "req.cookies[",
    });
    await expect(repo.add(absent("src", "nowhere/*"))).rejects.toThrow("nowhere/* matches no file");
    await expect(repo.add(absent("src"))).rejects.toThrow("is in src/a.md:1");
    await repo.add(absent("src", "lib/*.ts", "!**/*.md"));
    repo.commit({ lib: null });
    expect(await repo.only()).toMatchObject({
      state: "suspect",
      reason: expect.stringContaining("lib/*.ts matches no file"),
    });
    repo.commit({ "src/deep/c.ts": "\r\nreq.cookies[0]" });
    expect(await repo.only()).toMatchObject({
      state: "stale",
      reason: '"req.cookies[" is in src/deep/c.ts:2',
      changed: ["src/deep/c.ts"],
    });
  });

  test.for([
    ["UTF-16", { "src/b": Buffer.from("\ufeffreq.cookies[", "utf16le") }, "stale"],
    ["UTF-16 with no mark", { "src/b": Buffer.from("req.cookies[", "utf16le") }, "stale"],
    ["a linked folder", { "src/b": { link: "../lib" }, "lib/c": "req.cookies[" }, "stale"],
    ["a link out of the repository", { "src/b": { link: "../../elsewhere" } }, "suspect"],
  ])("text_absent does not pass over %s", async ([, files, state]) => {
    const repo = repository({ "src/a": "" });
    await repo.add(absent("src/**"));
    repo.commit(files);
    expect(await repo.state()).toBe(state);
  });

  test("text_present follows the text among the files, and never finds it in the store", async () => {
    const repo = repository({ a: "req.cookies[", b: "" });
    await repo.add(present("**"));
    repo.commit({ a: null, b: "req.cookies[" });
    expect(await repo.state()).toMatch(/^(valid|verified)$/);
    repo.commit({ b: "" });
    expect(await repo.state()).toBe("stale");
  });

  test("a folder that git ignores is read from the disk", async () => {
    const repo = repository({ ".gitignore": "out\n" });
    repo.write({ "out/a.js": "" });
    await repo.add(absent("out"));
    repo.write({ "out/b.js": "req.cookies[" });
    expect(await repo.state()).toBe("stale");
  });
});

describe("config_value", () => {
  test.for([
    [
      "tsconfig.json",
      "/a/b",
      '{"a":{"b":[1,2]}}',
      '// Why.\n{"z":0,"a":{/* , */"b":[1,2.0,],},}',
      "PASS",
    ],
    ["a.json", "/a", '{"a":9007199254740993}', '{"a":9007199254740992}', "FAIL"],
    ["a.json", "/a~1b", '{"a/b":null}', "{}", "FAIL"],
    ["a.json", "/a", '{"a":20}', '{"a":"20"}', "FAIL"],
    ["a.json", "/a", '{"a":1}', '{"a":1', "UNKNOWN"],
    ["a.json", "/a", '{"a":1}', null, "FAIL"],
    [".prettierrc", "/a", '{"a":1}', "a: 1", "PASS"],
    [
      "a.yml",
      "/on/x",
      "on: {x: {a: 1, b: 2}}",
      "c: &c {b: 2}\non:\n  x:\n    <<: *c\n    a: 1\n",
      "PASS",
    ],
    ["a.yml", "/python", "python: 3.1", "python: 3.10", "FAIL"],
    ["a.yml", "/b", "a: &a !Ref x\nb: *a", "a: &a !GetAtt x\nb: *a", "FAIL"],
    ["a.yml", "/1/a", "a: 1\n---\na: 2\n", "a: 1\n---\na: 3\n", "FAIL"],
    ["a.yml", "/a", "a: 1", "", "UNKNOWN"],
    ["a.yml", "/a", "a: 1", "a: 1\na: 2", "UNKNOWN"],
    [
      "a.toml",
      "/tool/x",
      "[tool]\nx = { d = 2030-01-01 }",
      "[tool.x]\r\nd = 2030-01-01 # Why.",
      "PASS",
    ],
    ["a.toml", "/d", "d = 2030-01-01", "d = 2030-01-02", "FAIL"],
    ["a.toml", "/a", "a = 1", "<<<<<<< a\na = 1\n=======\n>>>>>>> b\n", "UNKNOWN"],
  ])("%s#%s from %j to %j", async ([path, pointer, before, after, result]) => {
    const folder = checkout(tempFolder());
    folder.write({ [path]: before });
    const pinned = await pinPredicates([{ type: "config_value", path, pointer }], folder);
    // The file is not tracked, so its value stays out of the pin.
    expect(pinned[0].pin.shown).toBeUndefined();
    folder.write({ [path]: after });
    expect((await evaluatePredicates([pinned], folder))[0].result).toBe(result);
  });
});

test("the command line adds all three, and says what changed", async () => {
  const repo = repository({ "package.json": '{"engines":{"node":">=20"}}', "src/a.ts": "jwt" });
  const add = (type, ...flags) => repo.cli(["add", type, "--while", type, "--evidence", ...flags]);
  const added = await Promise.all([
    add("text_present", "src/**", "--pattern", "jwt"),
    add("text_absent", "src/**", "--pattern", "cookie", "--ignore-case"),
    add("config_value", "package.json#/engines/node"),
    add("config_value", "package.json#/engines/nod"),
  ]);
  expect(added.map(({ code }) => code)).toEqual([0, 0, 0, 2]);
  expect(added[3].stderr).toContain('there is no "nod", only node');
  repo.commit({ "package.json": '{"engines":{"node":">=22"}}', "src/a.ts": "Cookie" });
  expect((await repo.check()).claims.map(({ reason }) => reason).sort()).toEqual([
    '"cookie" is in src/a.ts:1',
    '"jwt" is not in src/**',
    '/engines/node went from ">=20" to ">=22" in package.json',
  ]);
});
