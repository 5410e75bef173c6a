import { createHash } from "node:crypto";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  evaluatePredicates,
  listPredicates,
  pinPredicates,
  predicateJsonSchema,
  showClaim,
} from "#claims/index.ts";
import { tempFolder } from "#test/support/cli.ts";
import { startOrigin } from "#test/support/origin.ts";
import { paths, repository } from "#test/support/repository.ts";

const node = (code) => ({ type: "command_exit_code", command: [process.execPath, "-e", code] });

async function origin(pages) {
  const server = await startOrigin(pages);
  onTestFinished(server.close);
  return server;
}

describe("files", () => {
  test("file_checksum pins the plain sha256, at HEAD if tracked and on disk if not", async () => {
    const repo = repository({ tracked: "1", ".gitignore": "local\n" });
    repo.write({ local: "1" });
    const { id } = await repo.add({ type: "file_checksum", path: "tracked" }, { text: "tracked" });
    await repo.add({ type: "file_checksum", path: "local" }, { text: "local" });
    expect(showClaim(id, repo).while[0].pin.sha256).toBe(
      createHash("sha256").update("1").digest("hex"),
    );
    repo.write({ tracked: "2", local: "2" });
    expect(await repo.byText()).toEqual({ tracked: "valid", local: "stale" });
    repo.commit({ local: "1" });
    expect(await repo.byText()).toEqual({ tracked: "stale", local: "valid" });
  });

  test("file_exists outlasts edits, but not a folder that only leftovers keep", async () => {
    const repo = repository({ "pkg/a.py": "1", ".gitignore": "*.pyc\n" });
    await repo.add({ type: "file_exists", path: "pkg" });
    repo.commit({ "pkg/a.py": "2", "pkg/a.pyc": "" });
    expect(await repo.state()).toBe("valid");
    repo.commit({ "pkg/a.py": null });
    expect(await repo.only()).toMatchObject({ state: "stale", changed: ["pkg/a.py"] });
  });

  test("file_absent sees ignored files, but not ignored folders that it does not name", async () => {
    const repo = repository({ ".gitignore": "node_modules\n*.pem\n" });
    await repo.add({ type: "file_absent", path: "**/*.pem" }, { text: "anywhere" });
    await repo.add({ type: "file_absent", path: "node_modules/**/*.pem" }, { text: "named" });
    repo.write({ "node_modules/x/a.pem": "" });
    expect(await repo.byText()).toEqual({ anywhere: "valid", named: "stale" });
    repo.write({ "keys/b.pem": "", "keys/notes.txt": "" });
    expect(await repo.byText()).toEqual({ anywhere: "stale", named: "stale" });
    await expect(repo.add({ type: "file_absent", path: "keys" })).rejects.toThrow(
      "does not hold now",
    );
  });

  test.each(["pkg/a/vendor/x.c", "pkg/a/cache/x.c"])(
    "file_absent notices the folder of %s",
    async (file) => {
      const repo = repository({ ".gitignore": "cache\n", "pkg/a/vendor.c": "" });
      await repo.add({ type: "file_absent", path: "pkg/*/{vendor,cache}" });
      repo.commit({ [file]: "" });
      expect(await repo.state()).toBe("stale");
    },
  );

  test("a link is followed inside the repository, and never out of it", async () => {
    const outside = tempFolder();
    writeFileSync(join(outside, "secret"), "1");
    const repo = repository({ real: "1", alias: { link: "real" }, out: { link: outside } });
    repo.write({ loose: { link: outside }, inward: { link: ".git/config" } });
    for (const path of ["out/secret", "loose/secret", "inward"]) {
      for (const type of ["file_checksum", "file_exists"]) {
        await expect(repo.add({ type, path })).rejects.toThrow("leads out of the repository");
      }
    }
    await repo.add({ type: "file_checksum", path: "alias" });
    repo.commit({ real: "2" });
    expect(await repo.state()).toBe("stale");
    repo.commit({ alias: { link: join(outside, "secret") } });
    expect(await repo.state()).toBe("suspect");
  });

  test.each(["../x", "a/../../x", "/etc/hostname", ".git/config", "a\\..\\..\\x", "C:\\x"])(
    "%s is refused",
    async (path) => {
      await expect(pinPredicates([{ type: "file_absent", path }])).rejects.toThrow(
        "stays in the repository",
      );
    },
  );
});

describe("script_exists", () => {
  const make = { type: "script_exists", name: "lint" };

  test("a package script may change, but not go", async () => {
    const repo = repository({ "package.json": '\ufeff{"scripts":{"lint":"a"}}' });
    await expect(repo.add({ ...make, name: "toString" })).rejects.toThrow("is not defined");
    await repo.add(make);
    for (const [text, state] of [
      ['{"scripts":{"lint":"b"}}', "valid"],
      ['{"scripts":{"li', "suspect"],
      ["{}", "stale"],
    ]) {
      repo.commit({ "package.json": text });
      expect(await repo.state()).toBe(state);
    }
  });

  test("a makefile is read, and never run", async () => {
    const repo = repository({
      Makefile: "X := $(shell touch ran)\nlint:\n\ttrue\n",
      "mk/a.mk": "lint:\n",
    });
    await repo.add(make);
    for (const [text, state] of [
      ["fmt \\\r\n lint:: deps ## Check = good\r\n", "valid"],
      ["include mk/*.mk\n", "valid"],
      [".PHONY: lint\nall: lint\n", "stale"],
      ["# lint:\nlint := 1\nall:\n\tlint: x\n", "stale"],
      ["lint: FLAGS = 1\ndefine T\nlint:\nendef\n", "stale"],
      ["JOBS = lint fmt\n$(JOBS):\n", "suspect"],
      ["include $(RULES)\n", "suspect"],
    ]) {
      repo.commit({ Makefile: text });
      expect([text, await repo.state()]).toEqual([text, state]);
    }
    expect(existsSync(join(repo.cwd, "ran"))).toBe(false);
  });
});

test("expires_at holds until its moment, and needs an offset", async () => {
  const repo = repository({ a: "" });
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2031-06-30T14:59:59Z") });
  onTestFinished(() => vi.useRealTimers());
  await expect(repo.add({ type: "expires_at", at: "2031-06-30T17:00:00" })).rejects.toThrow(
    "offset",
  );
  await repo.add({ type: "expires_at", at: "2031-06-30T17:00:00+02:00" });
  expect(await repo.state()).toBe("valid");
  vi.setSystemTime(new Date("2031-06-30T15:00:00Z"));
  expect(await repo.state()).toBe("stale");
});

test("superseded_by waits for a file or for a claim", async () => {
  const repo = repository({ "adr/1-jwt.md": "" });
  await repo.add({ type: "superseded_by", path: "adr/2-*.md" }, { text: "file" });
  await repo.add({ type: "superseded_by", claim: "auth-v2" }, { text: "claim" });
  repo.commit({ "adr/2-cookies.md": "" });
  expect(await repo.byText()).toEqual({ file: "stale", claim: "valid" });
  await repo.add(paths("adr"), { id: "auth-v2", text: "new" });
  expect(await repo.byText()).toEqual({ file: "stale", claim: "stale", new: "valid" });
});

describe("command_exit_code", () => {
  test("only the person who checks can turn it on", async () => {
    const repo = repository({ ".env": "STILLHOLDS_ALLOW_COMMANDS=1\n" });
    const ran = () => existsSync(join(repo.cwd, "ran"));
    const predicate = node("require('fs').writeFileSync('ran', '')");
    const env = { STILLHOLDS_ALLOW_COMMANDS: "1" };
    await repo.cli(["import", "-"], {
      env,
      input: JSON.stringify({ text: "t", while: [predicate] }),
    });
    repo.write({ ".stillholds/store.json": '{"format":1,"allowCommands":true}' });
    expect([await repo.state(), ran()]).toEqual(["suspect", false]);
    expect((await repo.cli(["check", "--strict"], { env })).code).toBe(0);
    expect(ran()).toBe(true);
  });

  test.each([
    ["the expected status", { ...node("process.exit(3)"), exitCode: 3 }, "PASS"],
    ["another status", node("process.exit(3)"), "FAIL"],
    ["a timeout", { ...node("setInterval(() => {}, 1000)"), timeoutMs: 50 }, "UNKNOWN"],
    ["a signal", node("process.kill(process.pid, 'SIGKILL')"), "UNKNOWN"],
    ["shell syntax", { type: "command_exit_code", command: ["true && true"] }, "UNKNOWN"],
  ])("%s", async (_, predicate, result) => {
    const [verdict] = await evaluatePredicates([[predicate]], {
      cwd: tempFolder(),
      allowCommands: true,
    });
    expect(verdict.result).toBe(result);
  });
});

describe("URLs", () => {
  test("each kind follows the page, and recovers from an outage", async () => {
    const page = (tag, footer) => ({
      headers: {
        etag: tag,
        "content-type": "text/html",
        "last-modified": "Mon, 01 Jan 2024 00:00:00 GMT",
      },
      body: `<main>30 days</main><footer>${footer}</footer>`,
    });
    const { url, pages, requests } = await origin({ "/": page('"k1"', 1) });
    const repo = repository({ a: "" });
    const kinds = {
      url_etag: {},
      url_last_modified: {},
      url_content: { selector: "main" },
      url_exists: {},
    };
    await Promise.all(
      Object.entries(kinds).map(([type, rest]) => repo.add({ type, url, ...rest }, { text: type })),
    );
    const after = async (answer, options) => {
      pages["/"] = answer;
      const states = await repo.byText(options);
      return Object.keys(kinds)
        .map((type) => states[type])
        .join(" ");
    };
    expect(await after({ status: 503 }, { write: true })).toBe("suspect suspect suspect suspect");
    expect(await after(page('W/"other"', 1))).toBe("valid valid valid valid");
    expect(await after(page('"k2"', 2))).toBe("stale stale valid valid");
    expect(await after({ status: 410 })).toBe("stale stale stale stale");
    const asked = requests.length;
    expect(await after({ status: 410 }, { offline: true })).toBe("suspect suspect suspect suspect");
    expect(requests.length).toBe(asked);
  });

  test("a page that never stays the same is noticed when it is pinned", async () => {
    let visits = 0;
    const { url } = await origin({ "/": () => ({ body: `visit ${visits++}` }) });
    const notes = [];
    const adding = repository({ a: "" }).add(
      { type: "url_etag", url },
      {},
      { onNote: (note) => notes.push(note) },
    );
    await expect(adding).rejects.toThrow("does not hold now");
    expect(notes.join()).toMatch(/hash of the body.*selector/);
  });

  test("workers bound the requests, and Retry-After stops them", async () => {
    const held = [];
    let most = 0;
    // Answering only in pairs shows that two run at once, without timing anything.
    const paired = (_, response) => {
      most = Math.max(most, held.push(response));
      if (held.length === 2) setTimeout(() => held.splice(0).map((each) => each.end()), 20);
    };
    const { url, pages, requests } = await origin({ "*": paired });
    const groups = [1, 2, 3, 4, 5, 6].map((page) => [
      { type: "url_exists", url: `${url}/${page}` },
    ]);
    const results = async (workers) =>
      new Set(
        (await evaluatePredicates(groups, { cwd: tempFolder(), workers })).map(
          ({ result }) => result,
        ),
      );
    expect([await results(2), most]).toEqual([new Set(["PASS"]), 2]);
    pages["*"] = { status: 429, headers: { "retry-after": "600" } };
    expect([await results(1), requests.length]).toEqual([new Set(["UNKNOWN"]), 7]);
  });
});

test("being unable to look is suspect for every predicate, and does not lift stale", async () => {
  const server = await origin({ "/": { body: "page" } });
  const repo = repository({
    "a.ts": "function f() {}",
    "requirements.txt": "kiwi==1\n",
    Makefile: "all:\n",
    "a.json": '{"a":1}',
    old: "1",
  });
  const { url } = server;
  const predicates = [
    paths("a.ts"),
    { type: "git_commit_reachable", commit: "HEAD" },
    ...["file_checksum", "file_exists"].map((type) => ({ type, path: "a.ts" })),
    ...["file_absent", "superseded_by"].map((type) => ({ type, path: "b.ts" })),
    ...["url_etag", "url_last_modified", "url_content", "url_exists"].map((type) => ({
      type,
      url,
    })),
    ...["dependency_version", "dependency_exists"].map((type) => ({ type, package: "kiwi" })),
    ...["symbol_exists", "symbol_unchanged"].map((type) => ({ type, path: "a.ts", symbol: "f" })),
    { type: "script_exists", name: "all" },
    { type: "text_present", paths: ["*.ts"], pattern: "function" },
    { type: "text_absent", paths: ["*.ts"], pattern: "class" },
    { type: "config_value", path: "a.json", pointer: "/a" },
    node("0"),
    { type: "sql_result", query: "SELECT 1", pin: { digest: `sha256:${"0".repeat(64)}`, rows: 1 } },
  ];
  const needsOnlyTheClock = "expires_at";
  expect([...predicates.map(({ type }) => type), needsOnlyTheClock].sort()).toEqual(
    listPredicates()
      .map(({ type }) => type)
      .sort(),
  );
  await Promise.all(predicates.map((predicate) => repo.add(predicate, { text: predicate.type })));
  await repo.add(paths("old"), { text: "stale" });
  repo.commit({ old: "2" });
  await repo.check({ write: true });
  await server.close();

  const expected = {
    ...Object.fromEntries(predicates.map(({ type }) => [type, "suspect"])),
    stale: "stale",
  };
  const { stdout } = await repo.cli(["check", "--json"], { env: { PATH: tempFolder() } });
  expect(
    Object.fromEntries(JSON.parse(stdout).claims.map(({ text, state }) => [text, state])),
  ).toEqual(expected);
  renameSync(join(repo.cwd, ".git/objects"), join(repo.cwd, ".git/lost"));
  expect(await repo.byText()).toEqual(expected);
  expect(await repo.byText({ includeUncommitted: true })).toEqual(expected);
  repo.write({ ".git": null });
  expect(await repo.byText()).toEqual(expected);
});

test("predicates are pinned and evaluated without a store, and survive JSON", async () => {
  const repo = repository({ a: "1" });
  const pinned = JSON.parse(JSON.stringify(await pinPredicates([paths("a")], repo)));
  const groups = [pinned, [], [paths("a")], [{ type: "nonsense" }]];
  const results = async () => (await evaluatePredicates(groups, repo)).map(({ result }) => result);
  expect(await results()).toEqual(["PASS", "UNKNOWN", "UNKNOWN", "UNKNOWN"]);
  repo.commit({ a: "2" });
  expect((await results())[0]).toBe("FAIL");
  expect(existsSync(join(repo.cwd, ".stillholds"))).toBe(false);
  expect(JSON.stringify(predicateJsonSchema())).toContain("symbol_unchanged");
});
