// The fixture holds what `pinPredicates` of version 0.1.0 returned for its files and pages.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { evaluatePredicates, revalidateClaim } from "#claims/index.ts";
import { parseOutline } from "#claims/symbols/outline.ts";
import { root } from "#test/support/cli.ts";
import { objectWorld } from "#test/support/objects.ts";
import { planOn } from "#test/support/plans.ts";
import { repository } from "#test/support/repository.ts";

const stored = JSON.parse(readFileSync(join(root, "test/fixtures/pins/0.1.0.json"), "utf8"));

/** With the same date, the commit gets the id that the pins name. */
function pinnedRepository() {
  for (const name of ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"]) vi.stubEnv(name, stored.date);
  const repo = repository(stored.files);
  vi.unstubAllEnvs();
  expect(repo.git("rev-parse", "HEAD")).toBe(stored.exists[0].pin.commit);
  return repo;
}
const edited = (edit) =>
  Object.fromEntries(Object.entries(stored.files).map(([path, text]) => [path, edit(text, path)]));
const resultsOf = async (pins, options) =>
  (
    await evaluatePredicates(
      pins.map((pin) => [pin]),
      options,
    )
  ).map(({ result }) => result);
const expectAll = async (pins, options, result) =>
  expect(await resultsOf(pins, options)).toEqual(pins.map(() => result));

test("pins on code pass, and notice a change or a removal, with or without the pinned commit", async () => {
  const repo = pinnedRepository();
  for (const [edit, unchanged, exists] of [
    [(text) => `\n${text}`, "PASS", "PASS"],
    [(text) => text.replaceAll("OLD", "NEW"), "FAIL", "PASS"],
    [(_, path) => (path.endsWith(".ts") ? 'export type * as K from "k"' : "\n"), undefined, "FAIL"],
  ]) {
    repo.commit(edited(edit));
    for (const clone of [repo, repo.clone("--depth=1")]) {
      if (unchanged) await expectAll(stored.unchanged, clone, unchanged);
      await expectAll(stored.exists, clone, exists);
    }
  }
});

test("they outlast formatting and syntax that their own method could not tell from a change", async () => {
  const repo = pinnedRepository();
  const reformat = (text) =>
    text
      .replace("B,]", "B]")
      .replace("(Box[int])", "Box[int]")
      .replace('{ go(e, "OLD") }', 'go(e, "OLD")')
      .replace("top:", '"top":');
  repo.commit(edited(reformat));
  await expectAll(stored.unchanged, repo, "PASS");
  repo.commit({ "b.tsx": "export const Menu = () => <p>Tea & Biscuits <i /></p>" });
  await expectAll(
    stored.unchanged.filter(({ path }) => path === "b.tsx"),
    repo,
    "FAIL",
  );
});

test("revalidating an unchanged symbol leaves the claims that rest on it alone", async () => {
  const repo = pinnedRepository();
  const { id } = await repo.add(stored.unchanged[0], { text: "first" });
  await repo.add([], { text: "second", dependsOn: [id] });
  await revalidateClaim(id, { cwd: repo.cwd, confidence: 1 });
  expect(await repo.state()).not.toContain("stale");
});

test("the digests of method 2 stay as they are, whatever becomes of its parsers", async () => {
  const digests = {};
  for (const { path, symbol } of stored.exists) {
    const { symbols } = await parseOutline(path, Buffer.from(stored.files[path]), 2);
    digests[`${path}#${symbol}`] = symbols.get(symbol).digest.slice(7, 19);
  }
  expect(digests).toMatchInlineSnapshot(`
    {
      "a.ts#Kiln": "39328c329518",
      "a.ts#Kiln.heat": "eac9e69fe615",
      "a.ts#Oven.Mode": "975048199f05",
      "a.ts#default": "e208be3fc07b",
      "a.ts#limits.top": "e4dee4058cc7",
      "b.tsx#Menu": "d7d392b53167",
      "c.cjs#Pot.glaze": "b1f2bb3aec13",
      "c.cjs#fire": "a2bf4fc1d332",
      "d.py#Pot": "6a6eae6f5e8d",
      "d.py#fire": "2df7757fa68b",
      "e.rs#fire": "5ea6ef48e1c0",
      "f.go#Kiln.Heat": "cf6651e608dd",
    }
  `);
});

/** Serves the pinned pages with these changes, and answers 304 to any validator. */
const serving =
  (changes) =>
  async (url, { headers }) => {
    const { pathname } = new URL(url);
    const { body, ...init } = changes[pathname] ?? stored.pages[pathname];
    const unchanged = headers.has("if-none-match") && !changes[pathname] && body;
    return unchanged ? new Response(null, { status: 304 }) : new Response(body, init);
  };

test("pins on pages pass, except those of a stub, and a sign-in page is no change", async () => {
  const results = async (changes) =>
    (await resultsOf(stored.urls, { cwd: root, fetch: serving(changes) })).join();
  expect(await results({})).toBe("PASS,PASS,PASS,PASS,UNKNOWN,UNKNOWN");
  expect(await results({ "/plain": { body: "NEW" } })).toBe(
    "FAIL,FAIL,FAIL,UNKNOWN,UNKNOWN,UNKNOWN",
  );
  const walled = {
    "/plain": { status: 302, headers: { location: "/gate" } },
    "/gate": { body: "Who?" },
  };
  expect(await results(walled)).toBe(Array(6).fill("UNKNOWN").join());
});

test.for([
  [3, "allowed", "artifact_stale"],
  [4, "dependency_unverified", "dependency_unverified"],
])("a source that stored pin %i is %s, and after a change %s", async ([index, before, after]) => {
  const { type, url, pin } = stored.urls[index];
  const changes = {};
  const world = objectWorld({ fetch: serving(changes) });
  const source = world.source("terms");
  await source("put", { kind: "url", predicate: type, url });
  const plan = await planOn(world, "terms", "content");
  const db = world.db("source/terms");
  db.all(`update source set watch = '${JSON.stringify({ pin })}'`);
  db.all(`update facts set digest = '${pin.digest}', version = '${pin.digest}'`);
  world.abort("source/terms");
  await source("refresh", {});
  expect(await plan.gate()).toBe(before);
  changes["/plain"] = { body: "NEW" };
  await source("refresh", {});
  expect(await plan.gate()).toBe(after);
});
