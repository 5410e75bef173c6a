import fc from "fast-check";
import { expect, test } from "vitest";
import { Budget } from "#core/budget.ts";
import { canonicalJson } from "#core/digest.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { describeDiff, diffOf } from "#core/narrowing/diff.ts";
import { narrowingDigest } from "#core/narrowing/identity.ts";
import { diffFor, judge } from "#core/narrowing/judge.ts";
import { project } from "#core/narrowing/parts.ts";
import { narrowing } from "#core/schemas/narrowing.ts";

const items = [{ price: 5, note: "a" }, { price: 7 }];
const order = { balance: 900, note: "x", items, "a/b": { "*": 1, other: 2 } };
const PRICES = { fields: ["/items/*/price"] };

test.each([
  [{ fields: ["/balance"] }, { note: "y" }, undefined],
  [{ fields: ["/balance"] }, { balance: 12 }, "parts_differ"],
  [{ fields: ["/balance"] }, { balance: undefined }, "parts_differ"],
  [{ fields: ["/balance"] }, { balance: "900" }, "parts_differ"],
  [{ fields: ["/balanse"] }, {}, "field_absent"],
  [{ fields: ["/toString"] }, {}, "field_absent"],
  [{ fields: ["/items/length"] }, {}, "field_absent"],
  [{ fields: ["/items/*/prise"] }, {}, "field_absent"],
  [PRICES, { items: [{ price: 5 }, { price: 7, note: "b" }] }, undefined],
  [PRICES, { items: [{ price: 7 }, { price: 5 }] }, "parts_differ"],
  [PRICES, { items: [...items, {}] }, "parts_differ"],
  [PRICES, { items: { 0: items[0], 1: items[1] } }, "parts_differ"],
  [{ fields: ["/items/*/note"] }, { items: [items[0], { note: null }] }, "parts_differ"],
  [{ fields: ["/items/1"] }, { items: [0, items[1], 2] }, undefined],
  [{ fields: ["/a~1b/*"] }, { "a/b": { "*": 1, other: 3 } }, undefined],
  [{ except: ["/note"] }, { note: undefined }, undefined],
  [{ except: ["/note"] }, { added: null }, "parts_differ"],
  [{ except: ["/noet"] }, { note: "y" }, "parts_differ"],
  [{ except: ["/items/*/note"] }, { items: [{ price: 5 }, { price: 7, note: 1 }] }, undefined],
  [{ except: ["/items/*/note"] }, { items: [items[0]] }, "parts_differ"],
  [{ except: ["/items/*"] }, { items: [] }, undefined],
  [{ except: ["/a~1b/*"] }, { "a/b": { "*": 1, other: 3 } }, "parts_differ"],
  [{ while: "value.balance >= 40" }, { balance: 40, note: "y" }, undefined],
  [{ while: "value.balance >= 40" }, { balance: 12 }, "condition_false"],
  [{ while: "value.balance >= pinned.balance - 10" }, { balance: 889 }, "condition_false"],
  [{ while: "value.balance >= 40" }, { balance: undefined }, "condition_failed"],
  [{ while: "value.balance >= 40" }, { balance: "900" }, "condition_failed"],
  [{ while: "value.balance" }, {}, "condition_failed"],
  [{ while: "value.note" }, { note: "true" }, "condition_failed"],
  [{ while: "value.balance >=" }, {}, "condition_failed"],
  [{ except: ["/balance"], while: "value.balance > 0" }, { balance: 1 }, undefined],
  [{ except: ["/balance"], while: "value.balance > 0" }, { balance: 0 }, "condition_false"],
  [{ except: ["/balance"], while: "value.balance > 0" }, { note: "y" }, "parts_differ"],
  [{}, { note: "y" }, "parts_differ"],
])("%j after %j gives %s", (pin, change, failure) => {
  expect(judge(pin, order, JSON.parse(JSON.stringify({ ...order, ...change })))).toBe(failure);
});

test("a version without a value, and work past a shared budget, do not hold", () => {
  expect(judge({ while: "true" }, order, undefined)).toBe("no_value");
  expect(judge({ while: "true" }, undefined, order)).toBe("no_value");
  expect(judge(PRICES, order, order, new Budget(3))).toBe("over_budget");
  expect(judge({ while: "true" }, order, order, new Budget(3))).toBe("over_budget");
});

test("a key named __proto__ is compared like any other", () => {
  const [before, after] = [1, 2].map((n) => JSON.parse(`{"__proto__":{"n":${n}},"note":${n}}`));
  expect(judge({ except: ["/note"] }, before, after)).toBe("parts_differ");
  expect(judge({ fields: ["/__proto__/n"] }, before, after)).toBe("parts_differ");
});

test("a projection holds only the named parts, each in its place", () => {
  expect(project(order, ["/balance", "/items/*/note"])).toEqual({
    balance: 900,
    items: [{ note: "a" }, {}],
  });
  expect(project(order, ["/items/1/price"])).toEqual({ items: [null, { price: 7 }] });
});

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1, null),
    fc.array(tie("json"), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom("a", "0"), tie("json"), { noNullPrototype: true }),
  ),
}));
const pointer = fc
  .array(fc.constantFrom("/a", "/0", "/1", "/*"), { minLength: 1, maxLength: 3 })
  .map((steps) => steps.join(""));

/** Every part that a pointer names, with the path where it was found. */
function select(value, [step, ...rest], path = "") {
  if (step === undefined) return [`${path}=${canonicalJson(value)}`];
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value)
    .filter((key) => key === step || (step === "*" && Array.isArray(value)))
    .flatMap((key) => select(value[key], rest, `${path}/${key}`));
}

test("fields never hold once a named part differs, and always hold on the same value", () => {
  let held = 0;
  fc.assert(
    fc.property(json, json, fc.array(pointer, { minLength: 1, maxLength: 2 }), (a, b, fields) => {
      const named = (value) => fields.map((one) => select(value, one.split("/").slice(1)));
      expect([undefined, "field_absent"]).toContain(judge({ fields }, a, structuredClone(a)));
      if (judge({ fields }, a, b) !== undefined) return;
      held++;
      expect(named(b)).toEqual(named(a));
    }),
    { numRuns: 20_000, seed: 13 },
  );
  expect(held).toBeGreaterThan(20);
});

test("a diff names what was changed, added and removed", () => {
  const { diff } = diffOf({ "a/b": 1, gone: null, list: [1] }, { "a/b": 2, list: [1, { n: 2 }] });
  expect(diff).toStrictEqual([
    { path: "/a~1b", from: 1, to: 2 },
    { path: "/gone", from: null },
    { path: "/list/1", to: { n: 2 } },
  ]);
  expect(describeDiff(diff)).toBe('/a~1b 1 → 2, /gone null → (absent), /list/1 (absent) → {"n":2}');
  expect(describeDiff(diffOf("a", "b").diff)).toBe('"a" → "b"');
});

test("a diff is bounded, and puts first what the condition names", () => {
  const wide = (fill) => Object.fromEntries(Array.from({ length: 99 }, (_, n) => [`k${n}`, fill]));
  const [before, after] = [
    { ...wide("😀".repeat(5000)), zeta: 1 },
    { ...wide(0), zeta: 2 },
  ];
  const shown = diffFor({ while: "value.zeta < 2" }, "condition_false", before, after);
  expect(shown.diff).toHaveLength(NARROWING_LIMITS.diffEntries);
  expect(shown).toMatchObject({ diffTruncated: true });
  expect(shown.diff[0]).toEqual({ path: "/zeta", from: 1, to: 2 });
  expect(shown.diff[1]).toMatchObject({ cut: true, to: 0 });
  expect(JSON.stringify(shown).length).toBeLessThan(8000);
});

test("the diff of a pin on parts leaves the other parts out", () => {
  const { diff } = diffFor({ fields: ["/balance"] }, "parts_differ", order, { note: "y" });
  expect(diff).toEqual([{ path: "/balance", from: 900 }]);
});

test("equal narrowings have one digest, and a whole pin has none", () => {
  const digest = narrowingDigest({ fields: ["/a", "/b"] });
  expect(narrowingDigest({ fields: ["/b", "/a", "/b"] })).toBe(digest);
  expect(narrowingDigest({ except: ["/a", "/b"] })).not.toBe(digest);
  expect(narrowingDigest({ fields: ["/a", "/b"], while: "true" })).not.toBe(digest);
  expect(narrowingDigest({})).toBeUndefined();
});

test.each([
  { fields: [] },
  { fields: ["balance"] },
  { except: [""] },
  { except: ["/a~2"] },
  { fields: ["/a"], except: ["/b"] },
  { while: "" },
])("%j is refused", (pin) => {
  expect(narrowing.safeParse(pin).success).toBe(false);
});
