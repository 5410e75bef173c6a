import { expect, test } from "vitest";
import { definesScript, scriptsIn } from "#claims/scripts/index.ts";
import { repository } from "#test/support/repository.ts";

const script = (name, more) => ({ type: "script_exists", name, ...more });
const manifest = (name, ...scripts) =>
  JSON.stringify({ name, scripts: Object.fromEntries(scripts.map((each) => [each, "true"])) });

const JUSTFILE = `set shell := ["bash", "-c"]
export URL := "http://localhost:80"
help := '''
fake: not a recipe
'''
alias b := bake
# old: it's gone
[group('oven')]
bake temp="180:C" *rest='': (heat "x") # don't
    echo "it's: hot
    inner: no
[private] @heat level:
\techo {{level}}
import:
    true
`;

test.for(["\n", "\r\n"])("a justfile's recipes and aliases, with %j between lines", async (end) => {
  const { names } = await scriptsIn("justfile", Buffer.from(JUSTFILE.replaceAll("\n", end)));
  expect([...names]).toEqual(["b", "bake", "heat", "import"]);
});

test("a recipe is followed into imports and modules", async () => {
  const repo = repository({
    justfile: "import 'tools/more.just'\nimport? 'local.just'\nmod db\n",
    "tools/more.just": "glaze:\n  true\n",
    "db/mod.just": "migrate:\n  true\n",
  });
  for (const name of ["glaze", "db::migrate"]) await repo.add(script(name), { text: name });
  await expect(repo.add(script("migrate"))).rejects.toThrow("is not defined");
  repo.commit({ "db/mod.just": null, "tools/more.just": "fire:\n  true\n" });
  expect(await repo.byText()).toEqual({ glaze: "stale", "db::migrate": "suspect" });
});

test("a target that a pattern rule may make is doubt, unless the rule takes every name", async () => {
  const defines = (name) => definesScript("Makefile", Buffer.from("test-%:\n%:\n\t@:\n"), name);
  await expect(defines("test-api")).rejects.toThrow("its rule test-% may make it");
  expect(await defines("lint")).toBe(false);
});

test.for([
  ["npm", { "package.json": '{"workspaces":["./apps/*/","!apps/old"]}' }],
  ["Yarn", { "package.json": '{"workspaces":{"packages":["apps/*","!apps/old"]}}' }],
  ["pnpm", { "pnpm-workspace.yaml": "packages:\n  - apps/**\n  - '!**/old/**'\n" }],
])("a script in a workspace of %s", async ([, root]) => {
  const repo = repository({
    ...root,
    "apps/store/package.json": manifest("@acme/shop", "sell"),
    "apps/till/package.json": manifest("till", "count"),
    "apps/old/package.json": manifest("old", "sell"),
  });
  for (const workspace of ["@acme/shop", "shop...", "@acme/*", "./apps/store"]) {
    await repo.add(script("sell", { workspace }), { text: workspace });
  }
  await expect(repo.add(script("sell", { workspace: "till" }))).rejects.toThrow(
    "is not in apps/till",
  );
  await expect(repo.add(script("sell", { workspace: "old" }))).rejects.toThrow("is called old");
  repo.commit({ "apps/store": null, "apps/front/package.json": manifest("@acme/shop", "sell") });
  expect(await repo.byText()).toMatchObject({ "./apps/store": "stale" });
  expect(Object.values(await repo.byText()).filter((state) => state !== "stale")).toHaveLength(3);
  repo.commit({ "apps/front/package.json": "{" });
  expect((await repo.byText())["@acme/shop"]).toBe("suspect");
  repo.commit({ "apps/front/package.json": manifest("@acme/shop", "buy") });
  expect((await repo.byText())["@acme/shop"]).toBe("stale");
});
