import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { checkRules, fixRules } from "#claims/index.ts";
import { lineHashes } from "#cli/commands/claims/line-hashes.ts";
import { CLAIM_LIMITS } from "#core/limits.ts";
import { root, run } from "#test/support/cli.ts";
import { gitEnv, repository } from "#test/support/repository.ts";

const names = (list) => list.map(({ name }) => name);
const KEYS = "export function rotateKeys() {\n  return 1;\n}\n";

/** A repository whose rules name lib/keys.ts, which has become lib/secrets.ts. */
function renamed(rules = "See `lib/keys.ts`.\n") {
  const repo = repository({ "CLAUDE.md": rules, "lib/keys.ts": KEYS, "lib/keep.ts": "" });
  repo.commit({ "lib/keys.ts": null, "lib/secrets.ts": KEYS });
  return repo;
}

describe("what cannot be seen is no pass", () => {
  test("a shallow clone is judged from HEAD, and says so", async () => {
    const clone = renamed("See `lib/keys.ts`, `lib/keep.ts` and `keepSecrets`.\n").clone(
      "--depth=1",
    );
    const { code, stdout, stderr } = await clone.cli(["scan-rules", "--check", "--json"]);
    const { vanished, doubtful, shallow } = JSON.parse(stdout);
    expect([code, names(vanished), names(doubtful), shallow]).toEqual([
      1,
      ["lib/keys.ts"],
      ["keepSecrets"],
      true,
    ]);
    expect(stderr).toContain("shallow");
  });

  test("a manifest that a rule needs and that does not parse exits 2", async () => {
    const repo = repository({ "CLAUDE.md": "Run `npm run lint`.", "package.json": "{" });
    expect(await repo.cli(["scan-rules", "--check"])).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("lint could not be checked: package.json is not valid JSON"),
    });
  });

  const lose = (repo, revision) => {
    const id = repo.git("rev-parse", revision);
    rmSync(join(repo.cwd, ".git/objects", id.slice(0, 2), id.slice(2)));
  };

  test("an old version of a file that cannot be read exits 2", async () => {
    const repo = repository({ "CLAUDE.md": "Call `rotateKeys()`.", "lib/a.ts": KEYS });
    repo.commit({ "lib/a.ts": "export {};\n" });
    lose(repo, "HEAD^:lib/a.ts");
    expect(await repo.cli(["scan-rules", "--check"])).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("rotateKeys could not be checked: this clone lacks"),
    });
  });

  test("code that cannot be read leaves unchecked only the names that no other file has", async () => {
    const repo = repository({
      "CLAUDE.md": "Call `rotateKeys()` and `countKeys()`.",
      "a.ts": KEYS,
      "b.ts": "function countKeys() {}",
    });
    lose(repo, "HEAD:a.ts");
    expect(await checkRules(repo)).toMatchObject({
      ok: false,
      vanished: [],
      unchecked: [{ name: "rotateKeys", reason: expect.stringContaining("a.ts was not searched") }],
    });
  });

  test("a member's removal is found behind many edits of its file and of the rules", async () => {
    const rule = "Call `Cache.clear`.\n";
    const repo = repository({ "CLAUDE.md": rule, "a.ts": "class Cache {\n  clear() {}\n}\n" });
    const commit = repo.commit({ "a.ts": "class Cache {}\n" });
    const file = (path, text) => `M 644 inline ${path}\ndata <<END\n${text}\nEND\n`;
    const commits = Array.from(
      { length: 60 },
      (_, at) =>
        `commit refs/heads/main\ncommitter t <t@example.com> ${at} +0000\ndata 0\n${at ? "" : `from ${commit}\n`}${file("a.ts", `class Cache {} // ${at}`)}${file("CLAUDE.md", rule + at)}`,
    );
    execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.cwd, input: commits.join("\n") });
    expect((await checkRules(repo)).vanished).toMatchObject([{ name: "Cache.clear", commit }]);
  });

  test("a removal is found behind a long history", async () => {
    const repo = repository({
      "CLAUDE.md": "Call `rotateKeys()` in `lib/keys.ts`.",
      "lib/keys.ts": KEYS,
    });
    const commit = repo.commit({ "lib/keys.ts": null });
    const commits = Array.from(
      { length: CLAIM_LIMITS.historyCommits + 10 },
      (_, at) =>
        `commit refs/heads/main\ncommitter t <t@example.com> ${at} +0000\ndata 0\n${at ? "" : `from ${commit}\n`}M 644 inline a.ts\ndata <<END\n// ${at}\nEND\n`,
    );
    execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.cwd, input: commits.join("\n") });
    expect((await checkRules(repo)).vanished).toMatchObject([
      { name: "rotateKeys", commit },
      { name: "lib/keys.ts", commit },
    ]);
  });

  test("a doubtful name fails only a strict check", async () => {
    const repo = repository({ "CLAUDE.md": "Be kind and\nsee `lib/never.ts`.", "lib/a.ts": "" });
    expect(await repo.cli(["scan-rules", "--check"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("CLAUDE.md:2: doubtful: the path lib/never.ts"),
    });
    expect((await repo.cli(["scan-rules", "--check", "--strict"])).code).toBe(1);
  });
});

describe("--fix", () => {
  const text = (name) =>
    `Café \`${name}\`, [${name}](./${name}#L1) and \`old/lib/keys.ts.bak\`.\r\n\r\nlib/keys.ts <!-- stillholds-ignore -->`;
  test.each([
    ["UTF-8", (each) => Buffer.from(each)],
    ["UTF-8 with a mark", (each) => Buffer.from(`\ufeff${each}`)],
    ["UTF-16LE", (each) => Buffer.from(`\ufeff${each}`, "utf16le")],
    ["UTF-16BE", (each) => Buffer.from(`\ufeff${each}`, "utf16le").swap16()],
    ["Windows-1252", (each) => Buffer.from(each, "latin1")],
  ])("a rename is rewritten in %s, and no other byte", async (_, encode) => {
    const repo = renamed(encode(text("lib/keys.ts")));
    expect(await fixRules(repo)).toMatchObject({ ok: true, vanished: [] });
    expect(readFileSync(join(repo.cwd, "CLAUDE.md"))).toEqual(encode(text("lib/secrets.ts")));
  });

  test("it follows folders, scripts and functions, and leaves a guess alone", async () => {
    const scripts = (name) => JSON.stringify({ scripts: { [name]: "biome check" } });
    const rules = (folder, script, symbol, file) =>
      `Look in \`${folder}/\`.\n\nTo lint, run \`npm run ${script}\`.\n\nCall \`${symbol}()\`.\n\nSee \`${file}\`, \`lib/cart.ts\` and \`twin.ts\`.\n`;
    const repo = repository({
      "CLAUDE.md": rules("lib/pay", "lint", "rotateKeys", "lib/Card.ts"),
      "lib/pay/a.ts": "// a",
      "lib/card.ts": KEYS,
      "twin.ts": "// twin",
      "package.json": scripts("lint"),
    });
    repo.commit({
      "lib/pay": null,
      "lib/money/a.ts": "// a",
      "twin.ts": null,
      "b.ts": "// twin",
      "c.ts": "// twin",
    });
    repo.commit({
      "lib/money": null,
      "lib/cash/a.ts": "// a",
      "lib/card.ts": KEYS.replace("rotateKeys", "turnKeys"),
      "package.json": scripts("check"),
    });
    const { code, stdout } = await repo.cli(["scan-rules", "--fix"]);
    expect(repo.read("CLAUDE.md")).toBe(rules("lib/cash", "check", "turnKeys", "lib/card.ts"));
    expect([code, stdout]).toEqual([1, expect.stringContaining("Did you mean lib/card.ts?")]);
  });
});

test("--base excuses old rot, but not a new use of it or a new removal", async () => {
  const repo = renamed("See `lib/keys.ts`.\n\nSee `lib/keep.ts`.\n");
  const base = repo.git("rev-parse", "HEAD");
  expect(await checkRules({ ...repo, base })).toMatchObject({
    ok: true,
    preexisting: [{ line: 1 }],
  });
  repo.commit({
    "CLAUDE.md": `Edit \`lib/keys.ts\`.\n\n${repo.read("CLAUDE.md")}`,
    "lib/keep.ts": null,
  });
  expect(await checkRules({ ...repo, base })).toMatchObject({
    vanished: [{ line: 1 }, { line: 5 }],
    preexisting: [{ line: 3 }],
  });
});

test("line hashes ignore spacing and line endings, and count repeats", () => {
  // GitHub's upload action gives this value for the end of any file.
  expect(lineHashes("")).toEqual(["c129715d7a2bc9a3:1"]);
  expect(lineHashes(" fire\tit\r\nnow\r")).toEqual(lineHashes("fireit\nnow\n"));
  const [first, second] = lineHashes("Glaze every pot.\n".repeat(20));
  expect(second).toBe(first.replace(":1", ":2"));
});

describe.skipIf(process.platform === "win32")("the GitHub Action", () => {
  const [step] = parse(readFileSync(join(root, "action.yml"), "utf8")).runs.steps;
  const act = ({ cwd }, inputs = {}) => {
    const variables = Object.entries(step.env).map(([name, value]) => [
      name,
      inputs[/inputs\.([\w-]+)/.exec(value)[1]] ?? "",
    ]);
    const env = {
      ...process.env,
      ...gitEnv,
      GITHUB_ACTION_PATH: root,
      ...Object.fromEntries(variables),
    };
    return run("bash", ["-c", step.run], { cwd, env });
  };

  test("in a clone of depth 1 it annotates, writes SARIF, and fetches its base", async () => {
    const repo = renamed();
    repo.git("branch", "rotten");
    repo.git("branch", "sound", "HEAD^");
    repo.commit({ later: "" });
    const clone = repo.clone("--depth=1");
    expect(await act(clone, { "sarif-file": "a b.sarif" })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^::error file=CLAUDE.md,line=1,.*lib\/keys.ts/),
    });
    const [result] = JSON.parse(clone.read("a b.sarif")).runs[0].results;
    expect(result.partialFingerprints.primaryLocationLineHash).toBe(
      lineHashes(clone.read("CLAUDE.md"))[0],
    );
    expect((await act(clone, { base: "rotten" })).code).toBe(0);
    expect(await act(clone, { base: "sound" })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("It is now lib/secrets.ts"),
    });
    expect((await act(clone, { base: "no such; branch" })).code).toBe(2);
    expect(step.run).not.toContain("${{");
  });
});
