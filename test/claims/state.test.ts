import { expect, test } from "vitest";
import { dependencyOrder } from "#claims/order.ts";
import { inherit, nextState } from "#claims/state.ts";
import { combine, fail, pass, unknown } from "#claims/verdict.ts";

test.each([
  ["proposed", "verified stale suspect", "UNKNOWN"],
  ["verified", "valid stale suspect", "PASS"],
  ["valid", "valid stale suspect", "PASS"],
  ["suspect", "valid stale suspect", "UNKNOWN"],
  ["stale", "stale stale stale", "FAIL"],
  ["invalidated", "invalidated invalidated invalidated", "FAIL"],
  ["superseded", "superseded superseded superseded", "FAIL"],
])("from %s, PASS, FAIL and UNKNOWN lead to: %s", (state, next, forDependants) => {
  expect(["PASS", "FAIL", "UNKNOWN"].map((result) => nextState(state, result)).join(" ")).toBe(
    next,
  );
  expect(inherit("a", state).result).toBe(forDependants);
});

test("FAIL beats UNKNOWN, which beats PASS, and nothing at all is no pass", () => {
  expect(combine([pass(), pass()]).result).toBe("PASS");
  expect(combine([pass(), unknown("offline")])).toMatchObject({
    result: "UNKNOWN",
    reason: "offline",
  });
  expect(combine([fail("a", ["x"]), unknown("?"), fail("b", ["x", "y"])])).toMatchObject({
    result: "FAIL",
    reason: "a; b",
    changed: ["x", "y"],
  });
  expect(combine([]).result).toBe("UNKNOWN");
});

test("a very long chain is ordered, and a cycle is named", () => {
  const link = (id, parent) => ({ id: `${id}`, dependsOn: [{ id: `${parent}` }] });
  const chain = Array.from({ length: 50_000 }, (_, index) => link(index, index + 1));
  expect(dependencyOrder(chain).order.map(({ id }) => id)).toEqual(
    chain.map(({ id }) => id).reverse(),
  );
  expect(dependencyOrder([link("x", "a"), link("a", "b"), link("b", "a")])).toEqual({
    cycle: ["a", "b", "a"],
  });
});
