import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkRules, describePredicate, scanRules } from "#claims/index.ts";
import { publicData } from "#test/support/needs.ts";
import { startOrigin } from "#test/support/origin.ts";
import { repository } from "#test/support/repository.ts";

const RULES = `# Rules

Tokens are checked by \`verifyToken()\` in
\`src/auth.ts\`. See [the guide](docs/my%20guide.md#top), e.g. Chapter 2.

- Validate with \`zod\`, not \`joi\`.
- Tests go in \`tests/<name>.test.ts\` and/or \`path/to/x.ts\`.
- Name branches \`feature/login\` or \`release/\`.
- \`helpers.py\` has \`Cache.clear\`, and output goes to \`dist/\`.
- \`src/never.ts\` is planned. \`src/old.ts\` was removed.

| Job | Command |
|---|---|
| Lint | \`npm run lint\` |

\`\`\`sh
cd docs
make html   # builds \`src/comment.ts\`
\`\`\`

\`\`\`ts
open("src/sample.ts");
\`\`\`

<!-- src/hidden.ts -->
`;

const manifest = (scripts, dependencies) => JSON.stringify({ scripts, dependencies });
const lock = (...names) =>
  JSON.stringify({
    packages: Object.fromEntries(
      names.map((name) => [`node_modules/${name}`, { version: "1.0.0" }]),
    ),
  });

function project(rules = { "CLAUDE.md": RULES }) {
  const once = ["src/old.ts", "src/sample.ts", "src/hidden.ts", "release/notes", "dist/a.js"];
  const repo = repository({
    ...Object.fromEntries(once.map((path) => [path, ""])),
    "src/auth.ts": "export function verifyToken() {}",
    "lib/helpers.py": "class Cache:\n  def clear(self): pass\n",
    "docs/my guide.md": "",
    "docs/Makefile": "html:\n",
    "package.json": manifest({ lint: "x" }, { zod: "1", joi: "1" }),
    "package-lock.json": lock("zod"),
  });
  repo.commit({
    ...Object.fromEntries(once.map((path) => [path, null])),
    ...rules,
    ".gitignore": "dist/\n",
    "package.json": manifest({ lint: "x" }, { zod: "1" }),
  });
  return repo;
}

const BREAKAGE = {
  "src/auth.ts": null,
  "packages/api/src/auth.ts": "export function checkToken() {}",
  "lib/helpers.py": "class Cache: pass\n",
  "docs/Makefile": "pdf:\n",
  "package.json": manifest({}, {}),
  "package-lock.json": lock(),
};

const proposed = ({ proposals }) =>
  proposals.map(
    (each) =>
      `${each.source.path}:${each.source.line} ${each.while.map(describePredicate).join(" + ")}`,
  );

describe("proposing", () => {
  test("only existence is proposed, for what resolves, and the rest is listed", async () => {
    const report = await scanRules(project());
    expect(proposed(report)).toEqual([
      "CLAUDE.md:3 symbol_exists src/auth.ts#verifyToken + file_exists src/auth.ts",
      "CLAUDE.md:4 file_exists docs/my guide.md",
      "CLAUDE.md:6 dependency_exists zod in package-lock.json",
      "CLAUDE.md:9 file_exists **/helpers.py + symbol_exists lib/helpers.py#Cache.clear",
      "CLAUDE.md:14 script_exists lint in package.json",
      "CLAUDE.md:18 script_exists html in docs/Makefile",
    ]);
    expect(report.proposals[0].text).toBe(
      "Tokens are checked by `verifyToken()` in `src/auth.ts`.",
    );
    expect(
      Object.fromEntries(report.skipped.map(({ name, reason }) => [name, reason])),
    ).toMatchObject({
      "tests/<name>.test.ts": "a placeholder",
      "feature/login": "probably a branch name",
      "dist/": expect.stringContaining("not tracked"),
      "src/never.ts": "not found in the repository",
      joi: "named as past or unwanted",
    });
  });

  test("nothing is stored until a person accepts, and edits raise no alarm", async () => {
    const repo = project();
    expect((await repo.cli(["scan-rules"])).stdout).toContain("6 proposals");
    expect((await repo.cli(["scan-rules", "--accept", "7"])).code).toBe(2);
    expect(repo.git("status", "--porcelain")).toBe("");
    expect((await repo.cli(["scan-rules", "CLAUDE.md", "--accept", "1,3-4"])).stdout).toBe(
      "Added 3 claims: 3 verified.\n",
    );
    expect((await scanRules(repo)).proposals).toHaveLength(3);
    await repo.cli(["scan-rules", "--accept"]);
    repo.commit({ "src/auth.ts": "export const verifyToken = () => 2;" });
    expect((await repo.check()).counts).toMatchObject({ valid: 6, stale: 0 });
    repo.commit(BREAKAGE);
    expect((await repo.check()).counts).toMatchObject({ valid: 1, stale: 5 });
  });

  test.each([
    ["a symlink", { link: "AGENTS.md" }],
    ["an import", "@AGENTS.md\n"],
  ])("CLAUDE.md as %s gives each sentence once", async (_, content) => {
    const repo = project({
      "CLAUDE.md": content,
      "AGENTS.md": "See `src/auth.ts`.\n\n@CLAUDE.md\n",
    });
    for (const file of [undefined, "CLAUDE.md"]) {
      expect(proposed(await scanRules({ ...repo, file }))).toEqual([
        "AGENTS.md:1 file_exists src/auth.ts",
      ]);
    }
  });

  test("every tool's rules are read, however they were saved", async () => {
    const line = "Café: see src/auth.ts.\r\n";
    const repo = project({
      ".cursor/rules/auth.mdc": `---\nglobs: lib/helpers.py\n---\n${line}`,
      ".cursorrules": Buffer.from(line, "latin1"),
      ".github/copilot-instructions.md": Buffer.from(`\ufeff${line}`, "utf16le"),
      ".github/instructions/a.instructions.md": `\ufeff${line}`,
      "src/AGENTS.md": "Café: see `auth.ts`.",
    });
    const { proposals } = await scanRules(repo);
    expect(proposals).toHaveLength(5);
    for (const each of proposals)
      expect(each).toMatchObject({
        text: expect.stringMatching(/^Café/),
        while: [{ path: "src/auth.ts" }],
      });
  });

  test("a bare open() is the language's own, and not a method that is called so", async () => {
    const repo = repository({
      "door.py": "class Door:\n  def open(self): pass\n",
      "CLAUDE.md": "Give `open()` an encoding.\n\nA Door has `open()`.\n",
    });
    expect(proposed(await scanRules(repo))).toEqual([
      "CLAUDE.md:3 symbol_exists door.py#Door.open",
    ]);
  });

  test("a URL is proposed if it answers, and is not asked offline", async () => {
    const server = await startOrigin({ "/up": {} });
    onTestFinished(server.close);
    const repo = project({
      "CLAUDE.md": `Read ${server.url}/up. Also [this](${server.url}/gone).`,
    });
    expect([proposed(await scanRules({ ...repo, offline: true })), server.requests]).toEqual([
      [],
      [],
    ]);
    expect(proposed(await scanRules(repo))).toEqual([`CLAUDE.md:1 url_exists ${server.url}/up`]);
  });
});

describe("--check", () => {
  const names = async (options) =>
    (await checkRules(options)).vanished.map(({ kind, name, line }) => `${line} ${kind} ${name}`);
  const GONE = [
    "3 symbol verifyToken",
    "4 path src/auth.ts",
    "6 package zod",
    "9 symbol Cache.clear",
    "14 script lint",
    "18 script html",
  ];

  test("it names what once existed, and nothing else", async () => {
    const repo = project();
    expect(await repo.cli(["scan-rules", "--check"])).toMatchObject({
      code: 0,
      stdout: "0 vanished names in 1 rules file.\n",
    });
    repo.write(BREAKAGE);
    expect([await names(repo), await names({ ...repo, includeUncommitted: true })]).toEqual([
      [],
      GONE,
    ]);
    const commit = repo.commit().slice(0, 12);
    repo.commit({ later: "" });
    expect(await names(repo)).toEqual(GONE);
    expect(await repo.cli(["scan-rules", "--check"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(
        `CLAUDE.md:4: the path src/auth.ts no longer exists: commit ${commit} removed`,
      ),
    });
  });

  test("a shallow clone says that it cannot see everything", async () => {
    const { stderr } = await project().clone("--depth=1").cli(["scan-rules", "--check"]);
    expect(stderr).toContain("shallow");
  });

  const data = publicData("rules");
  test.skipIf(!data).each(["claude-code-action", "llm", "spec-kit"])(
    "another project's rules (%s) fail only on its scripts and links",
    async (name) => {
      const repo = project({ "AGENTS.md": readFileSync(join(data, name, "rules.sample.md")) });
      const { proposals, skipped } = await scanRules({ ...repo, offline: true });
      expect(proposals.length + skipped.length).toBeGreaterThan(0);
      expect((await names(repo)).filter((each) => !/ (script|anchor) |\.md$/.test(each))).toEqual(
        [],
      );
    },
  );
});
