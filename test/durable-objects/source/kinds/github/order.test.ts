import fc from "fast-check";
import { expect, test } from "vitest";
import { branchAt, gapsIn, place } from "#objects/source/kinds/github/order.ts";
import { keyProblem, matcherFor } from "#objects/source/kinds/github/paths.ts";

const NOW = 1_000_000;
/** "AB" is a push from A to B, "AB!" a forced one, and "AB5" one that is dated at second 5. */
const step = (text) => ({
  before: text[0],
  after: text[1],
  forced: text.includes("!"),
  pushedAt: 1000 * Number(/\d*$/.exec(text.slice(2))[0]) || null,
});
const after = (steps, from = { steps: [] }) =>
  steps.reduce((branch, one) => place(branch, one, NOW), from);
const headAfter = (text, from) => {
  const { head, doubt } = after(text.split(" ").map(step), from);
  return doubt ? "doubt" : head;
};

test.each([
  ["AB BC", "C"],
  ["BC AB", "C"],
  ["AB CD", "doubt"],
  ["AB5 CD5", "doubt"],
  ["CD6 AB5", "D"],
  ["AB CD BC", "D"],
  ["AB EF CD DE BC", "F"],
  ["AB5 EF5 CD5 GH6", "H"],
  ["AB BA!", "doubt"],
  ["BA!2 AB1", "A"],
  ["ZA AB BA!", "A"],
  ["ZA AB BA! AB", "B"],
  ["ZA AX! XY", "Y"],
  ["ZA BC CZ!", "doubt"],
  ["AB1 CD3 EA!5 BC2 DE4", "A"],
  ["AB1 EA!5", "doubt"],
  ["BC1 AB2", "doubt"],
  ["AB9999 BC2", "C"],
  ["AB9999 CD2", "doubt"],
])("%s ends at %s", (pushes, head) => {
  expect(headAfter(pushes)).toBe(head);
});

test("a gap is named until its push comes", () => {
  const branch = after(["AB1", "EF5", "CD3"].map(step));
  expect(gapsIn(branch)).toEqual([
    { from: "B", to: "C" },
    { from: "D", to: "E" },
  ]);
  expect(gapsIn(after(["DE4", "BC2"].map(step), branch))).toEqual([]);
});

test.each([
  ["fits nowhere", "AB10", "doubt"],
  ["leads to that head", "CD10", "D"],
  ["leaves that head afterwards", "DE600", "E"],
  ["left that head long before", "DE10", "doubt"],
  ["is older than a push that came before", "DE1", "D"],
])("after the head was read, a push that %s", (_, push, head) => {
  expect(headAfter(push, branchAt(after([step("XY5")]), "D", 500_000))).toBe(head);
});

/** A true history of a ref, with forced pushes back to where it has been. */
const histories = fc
  .array(fc.option(fc.nat(), { freq: 2 }), { minLength: 1, maxLength: 9 })
  .map((moves) => {
    const visited = ["c0"];
    return moves.flatMap((back, index) => {
      const before = visited.at(-1);
      const target = back === null ? `c${index + 1}` : visited[back % visited.length];
      if (target === before) return [];
      visited.push(target);
      return { before, after: target, forced: back !== null, index };
    });
  });

test("in any order, with any lost, the head is that of the latest push that came, or in doubt", () => {
  const arrivals = histories
    .filter((all) => all.length > 0)
    .chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: 1 })));
  fc.assert(
    fc.property(arrivals, ([all, arrived]) => {
      const branch = after(arrived.map((push) => ({ ...push, pushedAt: 1000 * (push.index + 1) })));
      const last = all.findLast((push) => arrived.includes(push));
      const certain = arrived.length === all.length || !all.some(({ forced }) => forced);
      if (certain) expect(branch.doubt).toBeUndefined();
      if (!branch.doubt) expect(branch.head).toBe(last.after);
    }),
    { numRuns: 2000, seed: 1 },
  );
});

test("once every push has come, the head is right or in doubt, whatever their dates", () => {
  const arrivals = histories
    .filter((all) => all.length > 0)
    .chain((all) =>
      fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })),
    );
  const dates = fc.constantFrom(
    () => null,
    () => 5000,
    (index) => 1000 * (1 + (index >> 1)),
  );
  fc.assert(
    fc.property(arrivals, dates, ([all, arrived], dateOf) => {
      const branch = after(arrived.map((push) => ({ ...push, pushedAt: dateOf(push.index) })));
      if (!branch.doubt) expect(branch.head).toBe(all.at(-1).after);
    }),
    { numRuns: 2000, seed: 1 },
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
  ["app/(auth)/**/*.[jt]s", "app/(auth)/login/page.ts", true],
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
