import fc from "fast-check";
import { expect, test } from "vitest";
import { compileGlob } from "#claims/glob.ts";
import { evaluatePredicates, parsePredicates, pinPredicates } from "#claims/index.ts";
import { objectWorld } from "#test/support/objects.ts";
import { paths, repository } from "#test/support/repository.ts";
import { github } from "#test/support/senders.ts";

const SEED = Number(process.env.GLOB_SEED ?? 1);
const FOLDERS = [
  "src",
  "auth",
  "(auth)",
  "[id]",
  "i",
  "[...all]",
  "@app",
  "c++",
  ".ci",
  "a b",
  "é",
];
const NAMES = [
  "a.ts",
  "b.js",
  ".env",
  "+page.ts",
  "[id].ts",
  "copy(1).md",
  "$a.ts",
  "A.TS",
  "!a.md",
];
const ANY_FOLDER = ["*", "**", "{src,(auth)}", "@(src|auth)", "(i|src)", "!(src)", "[a-i]*", "?"];
const ANY_NAME = [
  "*",
  "**",
  "*.ts",
  "*.[jt]s",
  "*.{md,js}",
  "?.*",
  "*.@(js|ts)",
  "[!a].js",
  "[^a]*",
];

const file = fc
  .tuple(fc.array(fc.constantFrom(...FOLDERS), { maxLength: 3 }), fc.constantFrom(...NAMES))
  .map((parts) => parts.flat().join("/"));

/** A glob that is near a path: some of its names are wildcards, and it may end at a folder. */
function globNear(path) {
  const names = path.split("/");
  const segments = names.map((name, index) =>
    fc.oneof(
      fc.constant(name),
      fc.constantFrom(...(index < names.length - 1 ? ANY_FOLDER : ANY_NAME)),
    ),
  );
  return fc
    .tuple(
      fc.tuple(...segments),
      fc.constantFrom(0, 0, 0, -1),
      fc.constantFrom("/", "/", "//", "/./"),
    )
    .map(([parts, cut, slash]) => parts.slice(0, cut || undefined).join(slash))
    .filter((glob) => glob !== "" && !glob.startsWith("!"));
}

const story = fc.uniqueArray(file, { minLength: 30, maxLength: 30 }).chain((files) =>
  fc.record({
    files: fc.constant(files),
    globs: fc.uniqueArray(fc.constantFrom(...files).chain(globNear), {
      minLength: 60,
      maxLength: 60,
    }),
    pushes: fc.array(fc.oneof(fc.constantFrom(...files), file), { minLength: 12, maxLength: 12 }),
  }),
);

const globOf = ({ paths: [glob] }) => compileGlob(glob);
const foldersOf = (path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

test.for(fc.sample(fc.noBias(story), { seed: SEED, numRuns: 2 }))(
  `a source and a claim on one glob go stale at the same pushes (seed ${SEED}, story %#)`,
  { timeout: 240_000 },
  async ({ files, globs: all, pushes }) => {
    const repo = repository(Object.fromEntries(files.map((path) => [path, ""])));
    const world = objectWorld();
    const source = world.source("code");
    const { webhookSecret } = await source("put", { kind: "github", ref: "main" });
    const claimOn = (glob) => parsePredicates([paths(glob)])[0];
    // A claim refuses a glob that matches no file.
    const globs = all.filter((glob) => files.some(globOf(claimOn(glob)).test));
    const generations = async () => {
      const { observations } = await source("read", { keys: globs.map((glob) => `paths:${glob}`) });
      return observations.map(({ generation }) => generation);
    };
    const seen = { stale: 0, fresh: 0 };
    let before = repo.git("rev-parse", "HEAD");
    for (const path of pushes) {
      const [pins, read] = [await pinPredicates(globs.map(claimOn), repo), await generations()];
      const after = repo.commit({ [path]: before });
      world.now += 1000;
      const commits = [{ id: after, added: [], removed: [], modified: [path] }];
      const about = { id: 7, full_name: "acme/shop", pushed_at: world.now / 1000 };
      const push = { ref: "refs/heads/main", before, after, commits, repository: about };
      await world.webhook("code", github(webhookSecret, push));
      before = after;

      const verdicts = await evaluatePredicates(
        pins.map((pin) => [pin]),
        repo,
      );
      const now = await generations();
      for (const [index, glob] of globs.entries()) {
        const stale = { FAIL: true, PASS: false }[verdicts[index].result];
        // The one difference, which the manual states: for a source, `src/*` covers src/a/b.ts.
        const coveredByFolder = foldersOf(path).some(globOf(pins[index]).test);
        const moved = now[index] !== read[index];
        expect
          .soft({ glob, path, stale: moved })
          .toEqual({ glob, path, stale: stale || coveredByFolder });
        seen[stale ? "stale" : "fresh"]++;
      }
    }
    expect(Math.min(seen.stale, seen.fresh)).toBeGreaterThan(10);
  },
);
