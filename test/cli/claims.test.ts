import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { importClaims, listClaims, showClaim } from "#claims/index.ts";
import { cli, cliPath, root, run, tempFolder } from "#test/support/cli.ts";
import { findProgram, lacks } from "#test/support/needs.ts";
import { startOrigin } from "#test/support/origin.ts";
import { checkout, gitEnv, paths, repository } from "#test/support/repository.ts";

const FILES = { "CLAUDE.md": "# Rules\n\nAuth uses JWTs.\n", "src/auth/jwt.ts": "jwt" };
const json = async (running) => JSON.parse((await running).stdout);

async function staleClaim(fields) {
  const repo = repository(FILES);
  const { id } = await repo.add(paths("src/auth/**"), {
    text: "Auth uses JWTs",
    source: "CLAUDE.md:3",
    ...fields,
  });
  repo.commit({ "src/auth/jwt.ts": "cookie" });
  return { repo, id };
}

test("a claim goes from init to stale and back", async () => {
  const repo = repository(FILES);
  expect(await repo.cli(["check"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("stillholds init"),
  });
  await repo.cli(["init"]);
  const added = await json(
    repo.cli([
      "add",
      "Auth uses JWTs",
      "--evidence",
      "src/auth/**",
      "--source",
      "CLAUDE.md:3",
      "--confidence",
      "0.9",
      "--json",
    ]),
  );
  const { id } = added;
  expect(added).toEqual({ id, state: "verified" });
  const pinned = repo.git("rev-parse", "--short=12", "HEAD");
  expect(await repo.cli(["check"])).toEqual({ code: 0, stdout: "1 claim: 1 valid.\n", stderr: "" });

  repo.commit({ "src/auth/jwt.ts": "cookie", "CLAUDE.md": `Two new\n\n${FILES["CLAUDE.md"]}` });
  expect(await repo.cli(["check", "--no-write"], { cwd: join(repo.cwd, "src/auth") })).toEqual({
    code: 1,
    stderr: "",
    stdout: `stale    ${id}  Auth uses JWTs
  why        1 file changed in src/auth/**
  changed    src/auth/jwt.ts
  since      commit ${pinned}
  source     CLAUDE.md:5
  next       stillholds revalidate ${id}   (if it is still true)
             stillholds invalidate ${id}   (if it is not)

1 claim: 1 stale.
`,
  });
  expect(repo.git("status", "--porcelain")).toBe("");
  const stale = [
    { id, text: "Auth uses JWTs", state: "stale", changed: ["src/auth/jwt.ts"], confidence: 0.9 },
  ];
  expect((await json(repo.cli(["check", "--json"]))).claims).toMatchObject(stale);
  expect((await json(repo.cli(["list", "--state", "stale", "--json"]))).claims).toMatchObject(
    stale,
  );
  expect((await repo.cli(["show", id.slice(0, 3)])).stdout).toContain(
    "git_paths_unchanged src/auth/**",
  );
  await repo.cli(["revalidate", id.slice(0, 3), "--text", "Auth uses cookies", "--expires", "30d"]);
  expect(await repo.byText()).toEqual({ "Auth uses cookies": "valid" });
  expect(showClaim(id, repo).while.map(({ type }) => type)).toEqual([
    "git_paths_unchanged",
    "expires_at",
  ]);
});

test("suspect fails only under --strict, and a damaged store exits 2", async () => {
  const repo = repository(FILES);
  const { id, state } = await json(
    repo.cli(["add", "t", "--json", "--while", "command_exit_code", "--", "git", "--version"]),
  );
  const code = async (...flags) => (await repo.cli(["check", ...flags])).code;
  expect([
    state,
    await code(),
    await code("--strict"),
    await code("--strict", "--allow-commands"),
  ]).toEqual(["suspect", 0, 1, 0]);
  repo.write({ [`.stillholds/claims/${id}.json`]: "{" });
  expect(await repo.cli(["check", "--json"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(id),
  });
});

test("paths start at the current folder, or else at the root", async () => {
  const repo = repository({ ...FILES, "src/Makefile": "all:\n" });
  const cwd = join(repo.cwd, "src");
  const evidence = [
    "auth/*.ts",
    "src/auth",
    "../CLAUDE.md",
    join(cwd, "auth/jwt.ts"),
    "!auth/x.ts",
  ];
  const { id } = await json(
    repo.cli(
      [
        "add",
        "t",
        "--json",
        "--source",
        "../CLAUDE.md:3",
        ...evidence.flatMap((path) => ["--evidence", path]),
      ],
      { cwd },
    ),
  );
  expect(showClaim(id, repo)).toMatchObject({
    source: { path: "CLAUDE.md", quote: "Auth uses JWTs." },
    while: [
      { paths: ["src/auth/*.ts", "src/auth", "CLAUDE.md", "src/auth/jwt.ts", "!src/auth/x.ts"] },
    ],
  });
  const script = await repo.cli(
    ["add", "t", "--while", "script_exists", "--evidence", "Makefile#all"],
    { cwd },
  );
  expect(script.stdout).toContain("all in src/Makefile");
});

test.each([
  [[], "needs evidence"],
  [["--evidence", "src/nothing/**"], "matches no file"],
  [["--evidence", "../elsewhere"], "outside the repository"],
  [["--evidence", "CLAUDE.md", "src/auth/jwt.ts"], "in quotes"],
  [["--package", "zod"], "--package does not go with git_paths_unchanged"],
  [["--while", "vibes"], "no predicate"],
  [["--while", "file_exists", "--while", "file_absent"], "Give it once"],
  [["--while", "symbol_exists", "--evidence", "src/auth/jwt.ts"], "PATH#NAME"],
  [["--evidence", "src", "--confidence", "90"], "confidence"],
  [["--evidence", "src", "--depends-on", "ffff"], "No claim has the id"],
  [["--expires", "2001-01-01"], "expired"],
])("add %j exits 2 and stores nothing", async (flags, message) => {
  const repo = repository(FILES);
  expect(await repo.cli(["add", "t", ...flags])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("GitHub annotations, SARIF and CXS name the stale claim", async () => {
  const { repo, id } = await staleClaim({ text: "100% JWT\n::stop-commands::x" });
  const github = await repo.cli(["check", "--no-write", "--format", "github"]);
  expect(github.code).toBe(1);
  expect(github.stdout).toMatch(
    /^::error file=CLAUDE.md,line=3,title=[^:\n]+::"100%25 JWT ::stop-commands::x" is stale.*\n1 claim: 1 stale.\n$/,
  );
  const location = { artifactLocation: { uri: "CLAUDE.md" }, region: { startLine: 3 } };
  expect(await json(repo.cli(["check", "--no-write", "--format", "sarif"]))).toMatchObject({
    version: "2.1.0",
    runs: [
      {
        results: [
          { ruleId: "stale-claim", level: "error", locations: [{ physicalLocation: location }] },
        ],
      },
    ],
  });
  await repo.add(paths("CLAUDE.md"));
  expect(await json(repo.cli(["export", "--format", "cxs"]))).toMatchObject([
    { id: "control", kind: "noop" },
    {
      id: `remove-${id}`,
      kind: "remove",
      selector: { claimId: id, source: "CLAUDE.md:3" },
      deterministic: true,
    },
  ]);
  expect(listClaims({ ...repo, state: "stale" })).toEqual([]);
});

test("nothing in a store reaches the terminal as an escape", async () => {
  const hostile = "\u001b]0;x\u0007\u009b2J\u202e";
  const { repo, id } = await staleClaim({ text: hostile, source: hostile });
  repo.commit({ [`src/auth/${hostile}`]: "" });
  const results = [];
  for (const args of [["check"], ["check", "--json"], ["list"], ["show", id], ["export"]])
    results.push(await repo.cli(args));
  expect(JSON.parse(results[1].stdout).claims[0].text).toBe(hostile);
  repo.write({ [`.stillholds/claims/${hostile}`]: "" });
  for (const { stdout, stderr } of [...results, await repo.cli(["check"])]) {
    expect(stdout + stderr).toContain("u001b");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test("git processes do not grow with the claims or their commits, and no parser is loaded", async () => {
  const processes = async (count) => {
    const repo = repository();
    for (let index = 0; index < count; index++) {
      repo.commit({ [`f${index}`]: "1" });
      await importClaims(
        [{ text: "t", while: [paths(`f${index}`), { type: "file_checksum", path: `f${index}` }] }],
        repo,
      );
      repo.write({ [`f${index}`]: "2" });
    }
    repo.commit();
    const trace = join(tempFolder(), "trace");
    const { stdout, stderr } = await repo.cli(["check", "--json"], {
      env: { GIT_TRACE: trace, NODE_DEBUG: "esm" },
    });
    expect(JSON.parse(stdout).counts.stale).toBe(count);
    expect(stderr).toContain("dist/cli-start-");
    expect(stderr).not.toMatch(/node_modules\/(miniflare|web-tree-sitter|yaml|smol-toml|zod|pg)/);
    return readFileSync(trace, "utf8").match(/built-in: git/g).length;
  };
  expect([await processes(1), await processes(12)]).toEqual([2, 2]);
});

test("every predicate is listed and documented", async () => {
  const { predicates } = await json(cli(["predicates", "--json"]));
  const page = readFileSync(join(root, "docs/predicates.md"), "utf8");
  expect(predicates).toHaveLength(21);
  for (const { type } of predicates) expect(page).toMatch(new RegExp(`^\\| \`${type}\` +\\|`, "m"));
});

describe.skipIf(lacks(findProgram("pre-commit"), "pre-commit"))("the pre-commit hooks", () => {
  test("each stops a commit for its own reasons, and writes nothing", async () => {
    // Installing from the repository needs a registry, so the same entries run the built program.
    const hooks = parse(readFileSync(join(root, ".pre-commit-hooks.yaml"), "utf8"));
    const bin = checkout(tempFolder());
    bin.write({ stillholds: `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n` });
    chmodSync(join(bin.cwd, "stillholds"), 0o755);
    const env = {
      ...gitEnv,
      PATH: bin.cwd + delimiter + process.env.PATH,
      PRE_COMMIT_HOME: tempFolder(),
    };
    const config = {
      repos: [{ repo: "local", hooks: hooks.map((hook) => ({ ...hook, language: "system" })) }],
    };
    const repo = repository({ ...FILES, ".pre-commit-config.yaml": JSON.stringify(config) });
    const options = { cwd: repo.cwd, env };
    expect(
      (
        await run(
          "pre-commit",
          ["validate-manifest", join(root, ".pre-commit-hooks.yaml")],
          options,
        )
      ).code,
    ).toBe(0);
    const server = await startOrigin({ "/": {} });
    onTestFinished(server.close);
    await repo.add([paths("src/auth/**"), { type: "url_exists", url: server.url }]);
    repo.commit();
    await run("pre-commit", ["install"], options);
    const commit = async () => {
      const { stderr } = await run(
        "git",
        ["commit", "--all", "--allow-empty", "--message=m"],
        options,
      );
      return stderr.match(/(Passed|Failed)$/gm).join(" ");
    };
    expect(hooks.map(({ id }) => id)).toEqual([
      "stillholds",
      "stillholds-online",
      "stillholds-strict",
    ]);
    server.pages["/"] = { status: 503 };
    expect(await commit()).toBe("Passed Passed Failed");
    server.pages["/"] = { status: 404 };
    expect(await commit()).toBe("Passed Failed Failed");
    server.pages["/"] = {};
    repo.write({ "src/auth/jwt.ts": null });
    expect(await commit()).toBe("Failed Failed Failed");
    expect(repo.git("status", "--porcelain")).toBe("D src/auth/jwt.ts");
  });
});
