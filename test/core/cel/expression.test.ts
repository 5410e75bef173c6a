import fc from "fast-check";
import { expect, test } from "vitest";
import { Budget } from "#core/budget.ts";
import { compile, ExpressionError, requireCondition } from "#core/cel/expression.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";

const run = (text, value, within?) => compile(text, ["value"]).evaluate({ value }, within);
const order = {
  cents: 250,
  rate: 0.5,
  status: "paid",
  at: "2026-03-01T10:00:00Z",
  items: [
    { sku: "a-1", price: 100 },
    { sku: "b-2", price: 150 },
  ],
  tags: ["x", "y"],
  constructor: "a key like any other",
  none: null,
};

test.each([
  "value.cents + 1 == 251",
  "1 + value.cents > 250.5",
  "value.cents / 100 == 2.5",
  "value.cents % 100 == 50 && value.cents * value.rate == 125",
  "7 / 2 == 3 && -value.cents < 0 && 10 - 2 - 3 == 5 && 2 * (3 + 4) == 14",
  "value.cents in [100, 250] && value.status in ['paid', 1, null]",
  "size(value.items) == 2 && value.tags.size() + value.rate == 2.5",
  "value.items.all(item, item.price >= 100) && value.items.exists(i, i.sku == 'b-2')",
  "value.items.exists_one(item, item.price > 100)",
  "value.items.filter(i, i.price > 100).map(i, i.sku) == ['b-2']",
  "value.items.map(i, i.price > 100, i.price)[0] == 150",
  "value.items[0] == {'sku': 'a-1', 'price': 100} && !(value.items[1] != {'price': 150, 'sku': 'b-2'})",
  "has(value.status) && !has(value.refund) && 'cents' in value && value.none == null",
  "value.constructor.startsWith('a key') && value['status'].upperAscii() == 'PAID'",
  "value.status.matches('^(paid|sent)$') && !value.status.matches(r'\\d')",
  "value.status.contains('ai') && value.tags.join('-').split('-') == value.tags",
  "value.tags.join() == 'xy' && value.status.indexOf('i', 1) == 2",
  "value.status.contains(value.status.split('a')[1])",
  "timestamp(value.at) + duration('24h') > timestamp('2026-03-02T09:00:00Z')",
  "timestamp(value.at).getHours() == 10 && timestamp(value.at).getHours('Europe/Paris') == 11",
  "cel.bind(total, value.cents * 2, total > 400 ? total < 600 : false)",
  "value.missing > 1 || value.cents == 250 // an error gives way to a side that decides",
  "type(value.cents) == double && int(value.rate) == 0 && string(value.cents) == '250'",
])("%s", (text) => {
  expect(run(text, order)).toEqual({ ok: true, value: true });
});

test.each(["value.missing > 1", "value.status > 1", "value.items[5].price > 0", "1 / 0 == 1"])(
  "%s fails, and says nothing of the value",
  (text) => {
    expect(run(text, order)).toEqual({ ok: false, failure: "error" });
  },
);

test.each([
  ["value.cents >= ", 16, "EOF"],
  ["value.cents > 1 && valeu.x", 20, "it may use value"],
  ["value.a.frobnicate()", 1, "no function frobnicate"],
  ["value.a.matches('(')", 17, "not valid RE2"],
  ["value.a.matches('(a)\\\\1')", 17, "not valid RE2"],
  ["value.a.matches(value.b)", 1, "written out"],
  ["value.a.matches('a{1000}b{1000}')", 17, "instructions"],
  ["{value: 1} == {}", 2, "written out"],
  ["value.all(__a, true)", 11, "may not start with __"],
  ["__try()", 1, "no function __try"],
  ["1 + 2", 1, "must give true or false"],
  [`${"1 + ".repeat(200)}1 > 0`, 1, "nested deeper"],
])("%s is refused at character %i", (text, position, words) => {
  let problem;
  try {
    requireCondition("when", text, ["value"]);
  } catch (error) {
    problem = error.problem;
  }
  expect(problem).toMatchObject({ code: "invalid_request", position });
  expect(problem.detail).toContain(words);
  expect(problem.detail).toContain(`at character ${position}`);
});

test("an expression of the greatest depth runs", () => {
  const terms = NARROWING_LIMITS.expressionDepth - 3;
  expect(run(Array(terms).fill("value.x == 2").join(" || "), { x: 1 }).ok).toBe(true);
  expect(run(`value${".split('x')[0]".repeat(terms / 2)} == 'a'`, "a").ok).toBe(true);
});

const numbers = Array.from({ length: 2000 }, (_, index) => index);
const doubling = (step) => `[value]${`.map(x, ${step})`.repeat(40)}`;

test.each([
  ["nested loops", "value.all(a, value.all(b, value.all(c, true)))", numbers],
  ["a search in a loop", "value.all(a, a in value)", numbers],
  ["errors in a loop", "value.exists(a, a.x || a.y || a.z)", numbers],
  ["a text that doubles", `size(${doubling("x + x")}[0]) > 0`, "ab"],
  ["a list that doubles", `size(${doubling("x + x")}[0]) > 0`, [1]],
  ["a tree that doubles", `${doubling("[x, x]")} == ${doubling("[x, x]")}`, 1],
  ["a long separator", "size(value.split('').join(value)) > 0", "a".repeat(100_000)],
  ["a long search", "value.lastIndexOf(value.substring(50000) + 'b') < 0", "a".repeat(100_000)],
  ["a long duration", "duration(value) > duration('1s')", "1".repeat(100_000)],
  ["time zones", "value.all(a, timestamp(0).getHours('Asia/Tokyo') > 0)", numbers],
  ["an error that is passed over", "value.all(a, value.all(b, true)) || true", numbers],
])("the budget stops %s", (_, text, value) => {
  expect(run(text, value)).toEqual({ ok: false, failure: "over_budget" });
});

test("a pattern that would backtrack for ever is answered", () => {
  expect(run("value.matches('^(a+)+$')", `${"a".repeat(5000)}!`)).toEqual({
    ok: true,
    value: false,
  });
});

test("a value of the largest size can be walked and compared", () => {
  const value = Array.from({ length: 10_000 }, (_, id) => ({ id, price: 5 }));
  const text = "value.all(item, item.price > 0 && size(value) > 1) && value == value";
  expect(run(text, value)).toEqual({ ok: true, value: true });
});

const { expression } = fc.letrec((tie) => {
  const inner = tie("expression");
  const form = (count, write) =>
    fc.array(inner, { minLength: count, maxLength: count }).map((parts) => write(...parts));
  const named = (names, count, write) =>
    fc.constantFrom(...names).chain((name) => form(count, (...parts) => write(name, ...parts)));
  const leaves = ["value", "value.list", "value.text", "value.n", "x", "1", "2.5", "'a'", "true"];
  return {
    expression: fc.oneof(
      { maxDepth: 5, depthSize: "xlarge" },
      fc.constantFrom(...leaves).map((leaf) => `dyn(${leaf})`),
      named(["+", "+", "*", "==", "<", "in", "&&", "||"], 2, (op, a, b) => `dyn(${a} ${op} ${b})`),
      named(["all", "exists", "map", "filter"], 1, (loop, a) => `dyn(value.list.${loop}(x, ${a}))`),
      named(["map", "exists_one"], 2, (loop, a, b) => `dyn(${a}.${loop}(x, ${b}))`),
      named(["contains", "split", "join"], 2, (name, a, b) => `dyn(${a}.${name}(${b}))`),
      named(["size", "string", "duration"], 1, (name, a) => `dyn(${name}(${a}))`),
      form(1, (a) => `dyn(${a}.matches('(a*)*b'))`),
      form(2, (a, b) => `dyn([${a}, ${b}])`),
      form(2, (a, b) => `cel.bind(x, ${a}, ${b})`),
      form(3, (a, b, c) => `(${a} ? ${b} : ${c})`),
    ),
  };
});

test("random expressions end within the budget, at the same step each time", () => {
  const value = { list: numbers.slice(0, 300), text: "a".repeat(2000), n: 3 };
  const seen = new Set();
  fc.assert(
    fc.property(expression, (body) => {
      const text = `cel.bind(x, value.text, ${body})`;
      fc.pre(text.length <= NARROWING_LIMITS.expressionChars);
      const [first, second] = [1, 2].map(() => {
        const shared = new Budget(1e9);
        const result = run(text, value, shared);
        return { outcome: result.ok ? "ok" : result.failure, spent: 1e9 - shared.left };
      });
      expect(first).toEqual(second);
      expect(first.spent).toBeLessThanOrEqual(NARROWING_LIMITS.stepsPerEvaluation);
      seen.add(first.outcome);
    }),
    { numRuns: 300, seed: 13 },
  );
  expect([...seen].sort()).toEqual(["error", "ok", "over_budget"]);
});

test("random text is compiled or refused with a position, and never throws otherwise", () => {
  const tokens =
    "value . x ( ) [ ] { } , : ? ! - + == && in 1 1u 'a' b'a' has all map bind cel size";
  const token = fc.oneof(fc.constantFrom(...tokens.split(" "), "matches", "join"), fc.string());
  fc.assert(
    fc.property(fc.array(token, { maxLength: 12 }), (parts) => {
      try {
        run(parts.join(""), order);
      } catch (error) {
        expect(error).toBeInstanceOf(ExpressionError);
        expect(error.position).toBeGreaterThan(0);
      }
    }),
    { numRuns: 3000 },
  );
});
