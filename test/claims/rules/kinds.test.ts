import { beforeEach, describe, expect, test } from "vitest";
import { checkRules } from "#claims/index.ts";
import { repository } from "#test/support/repository.ts";

const fence = (language, ...lines) => `\`\`\`${language}\n${lines.join("\n")}\n\`\`\``;
const json = JSON.stringify;

const STAYS = {
  "lib/keep.ts": "export const keep = 1;",
  "lib/oven/__init__.py": "",
  "lib/glaze/base.rb": "# base",
  "tools/cool": "--slow-cool",
  "docs/guide.md": "# Guide\n\n## Release steps\n",
  "pottery/wheel/spin.rb": "# spin",
  "apps/till/src/main.ts": "// the till",
  "pnpm-workspace.yaml": "packages: [apps/*]",
  Makefile: "glaze:\n",
  "docs/Makefile": "help:\n\tsphinx-build -M help\n%: Makefile\n\t@sphinx-build -M $@ . _build\n",
  "deploy/Dockerfile.jobs": "FROM python:3.13-slim",
  "compose.yaml": "services:\n  db:\n    image: postgres:17-alpine\n",
  "docs/glazes.md": "# 釉薬\n",
  "cmd/potter/main.go": "package main\nfunc FirePot() {}\nfunc (p Pot) ID() {}",
  "pyproject.toml": '[project.scripts]\nthrow = "lib.oven:main"\n',
  "lib/send.rs": "fn send(retries: u32, POTS_HOME: u8) { glaze_pot_now(retries) }",
  "lib/glaze_job.rb": "# job",
  "lib/api/v2.ts": "// routes",
  "lib/rates/2031.json": "{}",
  Dockerfile: "FROM ruby:3.4-slim",
  ".gitignore": "reports/\n",
  "test/fixtures/broken/package.json": "{",
};
const BEFORE = {
  "lib/kiln.rb": "# kiln",
  "cmd/potter.Pot": "a file beside the package",
  "lib/a.ts": "// a",
  "lib/b.ts": "// b",
  "lib/heat.py": "# heat",
  "lib/glaze/mix.rb": "# mix",
  "tools/fire": "# fire",
  "docs/style.md": "style",
  "pottery/clay/red.rb": "# red",
  "old/pot.ts": "// pot",
  "settings.json": "{}",
  "KilnTimer.java": "class KilnTimer {}",
  "money.rb": "module Billing\n  class Invoice\n  end\nend\n",
  "shelf.rb": "class KilnShelf\nend\n",
  "main.go":
    'type Pot struct {\n\tGlazeDepth int\n}\nvar a = env("KILN_URL")\nvar b = flag("dry-fire")\n',
  "cool.ts": "export function coolDown() {}\n",
  "oven.rs":
    "pub struct Config {\n    pub retries: u32,\n    pub soak: u32,\n    pub heat: u32,\n}\n",
  "go.mod": "module example.org/pots\n\ngo 1.25.1\n\nrequire github.com/clay/slip v1.0.0\n",
  justfile: "bake:\n  true\nrest:\n  true\n",
  "package.json": json({
    name: "pots",
    engines: { node: ">=22" },
    devDependencies: { mocha: "1", vitest: "1" },
  }),
  "apps/shop/package.json": json({ name: "shop", scripts: { sell: "a", count: "b" } }),
};
const AFTER = {
  ...Object.fromEntries(Object.keys(BEFORE).map((path) => [path, null])),
  "lib/b.ts": "// b",
  "main.go": "type Pot struct {\n\tHeight int\n}\n",
  "oven.rs": "pub struct Config {\n    pub heat: u32,\n}\n",
  "cool.ts": "// coolDown() was slow.\n",
  "go.mod": "module example.org/pots\n\ngo 1.25.1\n",
  justfile: "rest:\n  true\n",
  "package.json": json({
    name: "pots",
    engines: { node: ">=22" },
    devDependencies: { vitest: "1" },
  }),
  "apps/shop/package.json": json({ name: "shop", scripts: { count: "b" } }),
};

/** A rule, and the names that it makes the check fail on. One that ends in ? is doubtful. */
const REPORTED = [
  ["See [kiln](mdc:lib/kiln.rb).", "lib/kiln.rb"],
  ["Follow @docs/style.md here.", "docs/style.md"],
  ["Read [this](docs/guide.md#release).", "docs/guide.md#release"],
  ["Read `guide.md#deploy`.", "guide.md#deploy"],
  ["Edit `lib/{a,b}.ts`.", "lib/a.ts"],
  ["Run **tools/fire** first.", "tools/fire"],
  ["Mixing is in `glaze/mix.rb`.", "glaze/mix.rb"],
  [
    fence("", "pottery/", "├── clay/", "│   └── red.rb", "└── wheel/", "    └── spin.rb"),
    "pottery/clay/",
  ],
  [
    fence("", "repo/", "├── lib/", "│   ├── keep.ts", "│   └── a.ts  # first", "└── tools/"),
    "lib/a.ts",
  ],
  [fence("ts", 'import { a } from "./lib/a";'), "./lib/a"],
  [fence("ts", "import {", "  coolDown,", '} from "pots";'), "coolDown"],
  [fence("python", "from lib.heat import keep"), "lib.heat"],
  ["Run `just bake`.", "bake"],
  ["Run `pnpm --filter shop sell`.", "sell"],
  ["Run `npm run sell -w apps/shop`.", "sell"],
  [fence("sh", "cd apps/shop", "pnpm sell"), "sell"],
  ["Run `pnpm --filter market count`.", "count"],
  ["Run `python -m lib.stove`.", "lib.stove"],
  ["Run `make polish`.", "polish"],
  ["Time it with `KilnTimer` and `KilnShelf`.", "KilnTimer", "KilnShelf"],
  ["Set `KILN_URL`, and pass `--dry-fire`.", "KILN_URL", "--dry-fire"],
  ["Read `Pot.GlazeDepth`.", "Pot.GlazeDepth"],
  ["We use `github.com/clay/slip`.", "github.com/clay/slip"],
  ["Call `coolDown()` last.", "coolDown"],
  ["Test with `mocha`.", "mocha"],
  ["We need Go 1.24 and Node 20.", "Go 1.24", "Node 20"],
  ["- **Ruby** 3.2", "Ruby 3.2"],
  ["See `lib/kepe.ts` and `lib/Keep.ts`.", "lib/kepe.ts", "lib/Keep.ts"],
  ["Before you push a branch, run `tools/fire`.", "tools/fire"],
  ["As said previously, prices are in `lib/a.ts`.", "lib/a.ts"],
  ["Never log card numbers, least of all in `lib/a.ts`.", "lib/a.ts"],
  ["We build everything with Go 1.23.", "Go 1.23"],
  ["Jobs need Python 3.11 and PostgreSQL 15.", "Python 3.11", "PostgreSQL 15?"],
  ["Bill with `Billing::Invoice`.", "Billing::Invoice"],
  ["Never commit without `tools/fire`.", "tools/fire"],
  ["Run `go run ./cmd/potter --dry-fire`.", "--dry-fire"],
  ["Run `throw --dry-fire`.", "--dry-fire"],
  ["See [clays](docs/glazes.md#粘土).", "docs/glazes.md#粘土"],
  ["Write new pots in `old/`.", "old/"],
  [fence("", "repo/", "├── lib/", "├── shards/", "├── docs/", "└── tools/"), "shards/?"],
  ["See `lib/never.ts`.", "lib/never.ts?"],
  ["Queue a `GlazePotsJob`.", "GlazePotsJob?"],
  ["Call `glaze_pot_now` or `glaze_pot_later`.", "glaze_pot_later?"],
  ["Services are in `compose.yml`.", "compose.yml?"],
  ["Export `OLD_KILN_PORT`.", "OLD_KILN_PORT?"],
  ["Set `POTS_COLOUR`.", "POTS_COLOUR?"],
  ["See `FIRING.md`.", "FIRING.md?"],
  ["Prices are in `keep.ts` and `prices.ts`.", "prices.ts?"],
  ["Raise `Config.retries`, and keep `Config.heat`.", "Config.retries"],
  ["The `retries` and `heat` fields of `Config` matter.", "retries"],
  ["Mind the `soak` field.", "soak"],
  ["Slip comes from github.com/clay/slip.", "github.com/clay/slip"],
  ["Use node 20 and go 1.24.", "go 1.24", "node 20"],
  ["<key_rules>\n- Prices are in `lib/a.ts`.\n</key_rules>", "lib/a.ts"],
  ["See [pots/[id]/page](lib/kiln.rb).", "lib/kiln.rb"],
  ["See [the kiln](<lib/kiln\\.rb>).", "lib/kiln.rb"],
  ["See [the kiln][k].\n\n[k]: lib/kiln.rb", "lib/kiln.rb"],
  ["> Fire it\r\n> with `just\r\n> bake`.", "bake"],
  ["Call `cmd/kiln.FirePot` last.", "cmd/kiln.FirePot?"],
  ["Call `cmd/potter.CrackPot` last.", "cmd/potter.CrackPot?"],
  ["Build with `cmd/potter.Pot`.", "cmd/potter.Pot"],
  ["Names are split in `lib/parse_filename.rb`.", "lib/parse_filename.rb?"],
  ["<rules>\n- Prices are in `lib/a.ts`.\n- Run `just bake`.\n</rules>", "lib/a.ts", "bake"],
  ['<code-style lang="ts">\nPrices are in `lib/a.ts`.\n</code-style>', "lib/a.ts"],
  ...["scripts", "pre-commit", "details open", "rule level=high", "Project Rules"].map((tag) => [
    `<${tag}>\nPrices are in \`lib/a.ts\`.`,
    "lib/a.ts",
  ]),
  ["<rules>\n    Prices are in `lib/a.ts`.\n</rules>", "lib/a.ts"],
  ["<rules>\n\t- Prices are in `lib/a.ts`.\n\n\t- Run `just bake`.\n</rules>", "lib/a.ts", "bake"],
  ["<rules>\n  <rule>\n    Prices are in `lib/a.ts`.\n  </rule>\n</rules>", "lib/a.ts"],
  ["> <rules>\n>     Prices are in `lib/a.ts`.", "lib/a.ts"],
  ["<example>\nSee `old/pot.ts`.\n</example>\nPrices are in `lib/a.ts`.", "lib/a.ts"],
  [`<example>\n${fence("", "a", "", "b")}\n</example>\n\nPrices are in \`lib/a.ts\`.`, "lib/a.ts"],
  ["<example>\nSee `old/pot.ts`.\n\nPrices are in `lib/a.ts`.", "lib/a.ts"],
  ["[Note: prices [see [kiln](/lib/a.ts)] matter]", "/lib/a.ts"],
  ["Heat is in [0, 1). See [[kiln](/lib/a.ts)].", "/lib/a.ts"],
  ["Call `cmd/potter.Urn.ID` last.", "cmd/potter.Urn.ID?"],
  ["<see `lib/a.ts` for prices>", "lib/a.ts"],
  [
    `${fence("", "<example>")}\n\nPrices are in \`lib/a.ts\`.\n\n${fence("", "</example>")}`,
    "lib/a.ts",
  ],
  ["Avoid these:\n\n<example>\nfoo\n</example>\n\n- Prices are in `lib/a.ts`.", "lib/a.ts"],
  ["<commands>\n    just rest\n    just bake\n</commands>", "bake"],
  ["<details>\n    <summary>Baking</summary>\n\n    just bake\n\n</details>", "bake"],
  ['<rule when="heat > 80">\nPrices are in `lib/a.ts`.\n</rule>', "lib/a.ts"],
  ["<rules>\n    > Prices are in `lib/a.ts`.\n</rules>", "lib/a.ts"],
  ["<commands>\n    CI=1 just bake\n    go test ./...\n\n    just rest\n</commands>", "bake"],
  ["<example>\nHi.\n\nPrices are in `lib/a.ts`.\n\nEnd each with `</example>`.", "lib/a.ts"],
  ["1. <key_rules>\n   Prices are in `lib/a.ts`.", "lib/a.ts"],
  ["See [the [new] kiln](lib/kiln.rb).", "lib/kiln.rb"],
  [
    "See [pots [[...slug]] page](lib/kiln.rb) and [[a][b] page](old/pot.ts).",
    "lib/kiln.rb",
    "old/pot.ts",
  ],
];
const QUIET = [
  "In `apps/till/`, start at `src/main.ts`.",
  "Avoid `mocha`.",
  "Call `cmd/potter.FirePot`, `cmd/potter.FirePot()` and `cmd/potter.Pot.ID`.",
  "<example>\nPrices are in `lib/a.ts`.\n</example>",
  "<rules>\n- Be kind.\n</rules>\n<example>\nHi.\n\nPrices are in `lib/a.ts`.\n</example>",
  "<rules>\n\t<example>\n\tHi.\n\n\tPrices are in `lib/a.ts`.\n\t</example>\n</rules>",
  "<examples>\n<example>\nHi.\n</example>\nPrices are in `lib/a.ts`.\n</examples>",
  "<rules>\n    make small pots\n</rules>",
  "<style-guide>\n    make small pots.\n</style-guide>",
  "<example>\nHi.\n\nPrices are in `lib/a.ts`.\n</example> <!-- end -->",
  "<pre>\nPrices are in `lib/a.ts`.\n</pre>",
  '<p align="center">\n    make pots simple\n</p>',
  "Call `cmd/potter.FirePot(ctx)` and `cmd/potter.(*Pot).ID`.",
  "Run one test with `vitest lib/test-filename.ts`.",
  "Call `glaze_pot_now` through `mcp__glaze__pot_now`.",
  "Run one test with `pytest lib/test_filename.py`.",
  "Queue a `GlazeWheel`, set `GLAZE_DEPTH` and pass `--half-fire`.",
  "The theme has a `colours.ts`, and `lib/themes/dark/index.ts` beside it.",
  "The reply has a `verdict` field.",
  "Ask at github.com/clay/forum, example.org/pots/issues or `github.com/clay/wiki`.",
  "Use node 12 as the leader of the cluster. Builds go 1.5 times as fast. We use node 22.",
  "Templates are in `lib/[type]/`, and are used as `Glaze.glaze_name`.",
  "See [glazes](docs/glazes.md#%E9%87%89%E8%96%AC).",
  "We used to use `mocha`. The first module, `lib/a.ts`, is gone.",
  "Setup writes out `settings.json`. The till keeps totals in `settings.json` at runtime.",
  "Format links as [text](docs/page.md).",
  "## Link style\n\n- [The firing guide](docs/firing.md)",
  "Do not reach for `mocha`.",
  "We moved off `mocha`, and `lib/a.ts` went away.",
  "Refactored `lib/a.ts` into modules.",
  "Do not wait for the deleted `Kiln Approval` status or `tools/fire`.",
  "Build the manual with `cd docs && make html`.",
  "Routes in `lib/keep.ts` start with `/api/v1/`.",
  "Rates are in `lib/rates/YEAR.json`, and notes in `release-vX-Y-Z.md`.",
  "The site keeps its posts in `lib/content/blog/`.",
  "Plots are drawn by **chart.js**.",
  "---\nglobs: '*.ts,*.tsx'\n---\nBe kind.",
  "Loops were slow in Go 1.20, and we need Postgres 14+.",
  "`lib/a.ts` is gone.",
  "Use `lib/b.ts` instead of `lib/a.ts` or `old/pot.ts`.",
  "The installer writes `settings.json`.",
  "Write links like [this](./other.md), or `[state](./state.md)`.",
  "Name branches `old/` or `feature/x`.",
  "See `lib/a.ts`. <!-- stillholds-ignore -->",
  `<!-- stillholds-ignore -->\n${fence("sh", "make polish")}`,
  "Results are in `reports/today.html`, tests in `lib/<name>.test.ts`.",
  "Run `pnpm vitest`, `pnpm install`, `just rest now`, `make -j 4 glaze` and `python -m lib.oven`.",
  "Run `pnpm --filter shop count`, `git push --force-with-lease` and `tools/cool --slow-cool`.",
  "We need Go 1.25, Node 22+ and Ruby 3.4. Since Go 1.22, loops are safe.",
  "Read [this](docs/guide.md#release-steps) and `glaze/base.rb`.",
  "React's `useSyncExternalStore` and/or Node.js read `process.env`.",
  fence("", "your-app/", "├── pages/", "└── routes.ts"),
];
const OTHER_FILES = [
  "GEMINI.md",
  ".windsurfrules",
  ".goosehints",
  ".claude/skills/pot/SKILL.md",
  ".clinerules/a.md",
  ".windsurf/rules/a.md",
];

describe("kinds of reference", () => {
  const rules = [...REPORTED.map(([rule]) => rule), ...QUIET];
  // Each rule has a file of its own, so that none is read as the context of another.
  const fileOf = (rule) => `.claude/rules/${rules.indexOf(rule)}.md`;
  let report;
  const found = (file) => [
    ...report.vanished.filter(({ path }) => path === file).map(({ name }) => name),
    ...report.doubtful.filter(({ path }) => path === file).map(({ name }) => `${name}?`),
  ];

  beforeEach(async () => {
    if (report) return;
    const repo = repository({
      ...STAYS,
      ...BEFORE,
      "src/main.ts": 'listen(env("OLD_KILN_PORT"));',
    });
    repo.commit({ "src/main.ts": null });
    repo.commit({
      ...Object.fromEntries(rules.map((rule) => [fileOf(rule), `${rule}\n`])),
      ...Object.fromEntries(OTHER_FILES.map((file) => [file, "See `lib/a.ts`.\n"])),
      ".cursor/rules/a.mdc": "---\r\nglobs: lib/**/*.{ts,tsx}, old/**/*.ts\r\n---\r\nBe kind.\r\n",
    });
    repo.commit(AFTER);
    report = await checkRules(repo);
  }, 120_000);

  test.each(REPORTED)("%j is reported", (rule, ...names) => {
    expect(found(fileOf(rule))).toEqual(names);
  });

  test.each(QUIET)("%j is quiet", (rule) => {
    expect(report.files).toContain(fileOf(rule));
    expect(found(fileOf(rule))).toEqual([]);
  });

  test.each(OTHER_FILES)("%s is read", (file) => {
    expect(found(file)).toEqual(["lib/a.ts"]);
  });

  test("the globs of a Cursor rule are checked", () => {
    expect(report.vanished.filter(({ path }) => path.endsWith(".mdc"))).toMatchObject([
      { name: "old/**/*.ts", line: 2 },
    ]);
  });

  test("a near miss comes with the right name, and a broken fixture stops nothing", () => {
    const near = report.vanished.filter(({ name }) => /^lib\/ke/i.test(name));
    expect(near.map(({ suggestion }) => suggestion)).toEqual(["lib/keep.ts", "lib/keep.ts"]);
    expect(report.unchecked).toEqual([]);
  });
});
