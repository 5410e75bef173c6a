import { expect, test } from "vitest";
import { SERVICE } from "#core/access.ts";
import { rulesOf, withRules } from "#objects/lineage/gate/rules.ts";

const handler = (_context, _input, caller) => rulesOf(caller);
const handlers = withRules({ gate: handler, unlisted: handler });
const context = { name: "shop" };
const list = [{ name: "refunds" }];
const underRules = (call) =>
  handlers.underRules(context, { call, input: {}, rules: { list } }, SERVICE);

test("a listed call gets the rules that came with it, and none if it came bare", () => {
  expect(underRules("gate")).toEqual(list);
  expect(handlers.gate(context, {}, SERVICE)).toEqual([]);
});

test("a call that needs the rules and is not listed fails, and never passes for having none", () => {
  expect(() => handlers.unlisted(context, {}, SERVICE)).toThrow("missing from RULED_CALLS");
  expect(() => underRules("unlisted")).toThrow("cannot apply the rules");
});
