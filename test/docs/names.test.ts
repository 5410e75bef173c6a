import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "#test/support/cli.ts";
import { pages, prose, read } from "./pages.ts";

const files = execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard"], {
  cwd: root,
  encoding: "utf8",
})
  .split("\n")
  .filter((path) => path && existsSync(join(root, path)));
const textOf = (pattern) =>
  files
    .filter((path) => pattern.test(path))
    .map(read)
    .join("\n");
const code = textOf(
  /^(src|durable-objects|scripts|bench|examples|test\/(simulator|support|slow|proxy))\/|^wrangler|^\.ci\//,
);

/** What the manual names that is another program's, or that stands for a name of the reader's. */
const NOT_OURS = [
  ...["--allow-git", "--omit", "--include", "--sequence", "CLOUDFLARE_ACCOUNT_ID", "RateLimit"],
  ...["streamText", "experimental_toolApprovalSecret", "idOrResult", "idOrRevision", "RUN_ID"],
  ...["toolApproval", "toolsContext"],
  ...["STILLHOLDS_TARGET_SHOP", "STILLHOLDS_SQL_URL_SHOP", "SHOP_AUTH"],
  ...["getHours", "signIn", "KilnTimer", "readHead"],
  ...["test/fixtures/upgrade/VERSION", "airline/runs.jsonl", "CLOUDFLARE_API_TOKEN"],
];

/** Each match of a pattern in the pages' inline code, unless `exists` accepts it. */
const unknown = (among, pattern, exists) =>
  among.flatMap((page) =>
    [...prose(page).matchAll(/`([^`]+)`/g)]
      .flatMap(([, span]) => span.match(pattern) ?? [])
      .filter((name) => !exists(name) && !NOT_OURS.includes(name))
      .map((name) => `${page}: ${name}`),
  );

test("every path of this repository that the manual gives exists", () => {
  // On the other pages, a path such as src/auth is in the reader's repository.
  const aboutTheCode = ["architecture", "testing", "performance"].map((name) => `docs/${name}.md`);
  const exists = (name) =>
    files.some((path) => `/${path}/`.includes(`/${name.replace(/\/$/, "")}/`));
  const anyPath = /^(?:[\w.-]+\/[\w./-]*|\w[\w.-]*\.(?:ts|mjs|toml))$/g;
  const ourPath = /(?<![\w/])(?:durable-objects|examples|bench|test|migrations)\/[\w./-]+/g;
  expect([...unknown(aboutTheCode, anyPath, exists), ...unknown(pages, ourPath, exists)]).toEqual(
    [],
  );
});

test("every field, function, code and setting that the manual names is in the code", () => {
  const words = new Set(code.match(/\w+/g));
  const name = /\b(?:[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]*)+|[A-Za-z]+(?:_[A-Za-z0-9]+)+)\b/g;
  expect(unknown(pages, name, (word) => words.has(word))).toEqual([]);
});

test("every flag that the manual names is in the code", () => {
  const flag = /(?<![\w-])--[a-z][a-z-]+/g;
  const flags = new Set(code.match(flag));
  expect(unknown(pages, flag, (name) => flags.has(name))).toEqual([]);
});

test("every npm script that the manual names exists", () => {
  const { scripts } = JSON.parse(read("package.json"));
  expect(unknown(pages, /(?<=npm run )[a-z][\w:-]*/g, (name) => name in scripts)).toEqual([]);
});

test("every page that the code points to exists", () => {
  const named = textOf(/^(src|durable-objects|scripts)\/|^(wrangler.toml|biome.json)$/).match(
    /\bdocs\/[a-z-]+\.md/g,
  );
  expect(named.filter((page) => !pages.includes(page))).toEqual([]);
});

test("the table of folders says what the linter enforces", () => {
  const hasFiles = (folder) => files.some((path) => path.startsWith(`${folder}/`));
  const enforced = JSON.parse(read("biome.json")).overrides.flatMap(({ includes, linter }) => {
    const group = linter?.rules.style?.noRestrictedImports?.options.patterns[0].group;
    if (!group) return [];
    const allowed = group.flatMap((pattern) => /^!#(\w+)/.exec(pattern)?.[1] ?? []);
    return includes
      .flatMap((pattern) => /^(.+)\/\*\*$/.exec(pattern)?.[1] ?? [])
      .filter(hasFiles)
      .map((folder) => [
        folder,
        allowed.filter((name) => `src/${name}` !== folder && hasFiles(`src/${name}`)),
      ]);
  });
  const table = read("docs/architecture.md").split("## Folders")[1].split("\n## ")[0];
  const documented = [...table.matchAll(/^\| `(.+?)` \|.*\|(.*)\|$/gm)].map(
    ([, folder, allowed]) => [folder, allowed.match(/\w+/g) ?? []],
  );
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(enforced));
});
