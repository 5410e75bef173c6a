import fc from "fast-check";
import { expect, test } from "vitest";
import { branchAt, headOf, place } from "#objects/source/kinds/github/order.ts";
import { keyProblem, matcherFor } from "#objects/source/kinds/github/paths.ts";

const EMPTY = { runs: [], doubt: null };
/** "AB" is a push from A to B, and "AB!" a forced one. */
const step = ([before, after, forced], pushedAt = null) => ({
  before,
  after,
  forced: !!forced,
  pushedAt,
});
const after = (steps, from = EMPTY) => steps.reduce((branch, one) => place(branch, one, 0), from);
const untimed = (text) => after(text.split(" ").map((one) => step(one)));

test.each([
  ["AB BC", "C", 1],
  ["BC AB", "C", 1],
  ["AB CD", "D", 2],
  ["AB CD BC", "D", 1],
  ["AB DE BC", "E", 2],
  ["AB EF CD DE BC", "F", 1],
  ["AB BA!", "A", 1],
  ["ZA AB AB BA!", "B", 1],
  ["ZA BC CZ!", "Z", 2],
])("%s ends at %s", (pushes, head, runs) => {
  const branch = untimed(pushes);
  expect([headOf(branch), branch.runs.length, branch.doubt]).toEqual([head, runs, null]);
});

test("two gaps that no time orders put the head in doubt, until a later push", () => {
  const unsure = after([step("AB", 5), step("EF", 5), step("CD", 5)]);
  expect(unsure.doubt.cause).toBe("push_order_unknown");
  expect(after([step("GH", 6)], unsure)).toMatchObject({ doubt: null });
});

test("a push that fits nowhere cannot be ordered against a poll by its time", () => {
  const branch = after([step("AB", 1)], branchAt("D", 2));
  expect([headOf(branch), branch.doubt.cause]).toEqual(["D", "push_order_unknown"]);
});

test("in any order, with any lost, the head is the latest push that came", () => {
  const chain = Array.from({ length: 9 }, (_, index) =>
    step([`c${index}`, `c${index + 1}`], index + 1),
  );
  fc.assert(
    fc.property(fc.shuffledSubarray(chain, { minLength: 1 }), (arrived) => {
      const branch = after(arrived);
      const latest = Math.max(...arrived.map(({ pushedAt }) => pushedAt));
      expect([headOf(branch), branch.doubt]).toEqual([`c${latest}`, null]);
      if (arrived.length === chain.length) expect(branch.runs).toHaveLength(1);
    }),
    { numRuns: 1000 },
  );
});

test.each([
  ["src/auth/**", "src/auth/.env", true],
  ["src/auth/**", "src/authors.ts", false],
  ["src/auth", "src/auth/jwt.ts", true],
  ["./src/auth/", "src/auth/jwt.ts", true],
  ["**/*.sql", "db/two\nlines.sql", true],
  ["*.md", "docs/a.md", false],
  ["{api,web}/*.ts", "web/a.ts", true],
  ["app/(shop)/[id]/**", "app/(shop)/[id]/page.tsx", true],
  ["vendor/lib/src/**", "vendor/lib", true],
  ["docs/caf\u00e9.md", "docs/cafe\u0301.md", true],
  ["!docs/**", "docs/a.md", false],
  ["!docs/**", "src/a.ts", true],
])("%j and %j", (glob, path, matches) => {
  expect(matcherFor(`paths:${glob}`)(path)).toBe(matches);
});

test.each([
  "content",
  "paths:",
  "paths: src",
  "paths:src\\auth",
  "paths:../a",
  `paths:${"*a".repeat(13)}`,
])("%j is refused, where it would only never match", (key) =>
  expect(keyProblem(key)).toBeTypeOf("string"),
);
