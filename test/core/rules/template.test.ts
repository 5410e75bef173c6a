import fc from "fast-check";
import { expect, test } from "vitest";
import { fillTemplate, flawInTemplate } from "#core/rules/template.ts";

const fill = (text, effect) => fillTemplate(text, { effect, target: "bank", operation: "pay" });

test.each([
  ["order:{effect.id}", { id: "42" }, "order:42"],
  ["order:{effect.id}", { id: 42 }, "order:42"],
  ["{effect.items.1.sku}", { items: [{}, { sku: "a b" }] }, "a b"],
  ["{operation}@{target}/{effect}", "x", "pay@bank/x"],
  ["{{{effect.größe}}}", { größe: "é" }, "{é}"],
  ["{{open}}", {}, "{open}"],
  ["{effect.a}:{effect.b}", { a: "x", b: "y:z" }, "x:y:z"],
  ["{effect.a}", { a: "{effect.b}", b: "no" }, "{effect.b}"],
])("%s with %j gives %s", (text, effect, filled) => {
  expect(fill(text, effect)).toBe(filled);
});

test.each(
  [
    ...[undefined, null, "", true, 1.5, 1e21, ["42"], { id: 42 }],
    ...[" 42", "42 ", "42\n", "4\t2", "4\u00a02", "4\u200b2", "42\ufe0f", "４２", "e\u0301"],
  ].map((id) => [id]),
)("the value %j fills nothing, and is not quoted", (id) => {
  expect(fill("order:{effect.id}", { id })).toEqual({
    flaw: expect.stringMatching(/^effect\.id [^4]+$/),
  });
});

test.each(["effect.constructor.name", "effect.items.length", "effect.id.length", "effect.id.0"])(
  "%s is no part of the effect",
  (path) => {
    expect(fill(`{${path}}`, { items: [], id: "abc" })).toHaveProperty("flaw");
  },
);

test.each([
  ["order:{effect.id", "lone { at character 7"],
  ["order:{{effect.id}}", "two braces around effect.id at character 7. Write {effect.id}"],
  ["{{ target }}", "Write {target}"],
  ["a}", "lone } at character 2"],
  ["ab{orderId}", "{orderId} at character 3"],
  ["{effect.items[0]}", "at character 1"],
  ["{effect.a}{effect.b}", "separator before {effect.b} at character 11"],
])("%s is refused with its position", (text, why) => {
  expect(flawInTemplate(text)).toContain(why);
});

test("different values never fill a template alike", () => {
  const part = fc.string({ unit: fc.constantFrom("a", ":", "-"), minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(
      part,
      part,
      fc.array(fc.tuple(part, part, part), { minLength: 200, maxLength: 200 }),
      (one, two, effects) => {
        const seen = new Map();
        for (const effect of effects) {
          const filled = fill(`{effect.0}${one}{effect.1}${two}{effect.2}`, effect);
          if (typeof filled !== "string") continue;
          expect(seen.get(filled) ?? effect).toEqual(effect);
          seen.set(filled, effect);
        }
      },
    ),
  );
});
