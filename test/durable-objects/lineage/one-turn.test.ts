// Calls that start in one turn run between each other's awaits. Each test sends two so.
import { expect, test } from "vitest";
import { objectWorld } from "#test/support/objects.ts";

const PLANNED = {
  batch: {
    observations: [{ key: "policy", version: "v1", value: 1 }],
    artifacts: [
      { id: "plan", kind: "plan", payload: 1, dependencies: [{ key: "policy", generation: 1 }] },
    ],
  },
};
const REQUEST = {
  artifact: { id: "plan", revision: 1 },
  effect: 1,
  target: "shop",
  operation: "refund",
};

test("a gate behind the write that remakes a lost store waits for the comparison with history", async () => {
  const world = objectWorld({ comparesOnLoad: true });
  const lineage = world.lineage("orders");
  const gate = () => lineage("gateOnce", { ...REQUEST, onceKey: "refund:42" });
  await lineage("batch", PLANNED);
  expect((await gate()).allowed).toBe(true);
  await world.pass(1000);
  world.lose("lineage/orders");
  const [, again] = await Promise.all([lineage("batch", PLANNED), gate()]);
  expect(again.code).toBe("lineage_faulted");
});

const CHANGE = { key: "policy", version: "v2", value: 2, expectedGeneration: 7 };

test.each([
  ["observe", CHANGE],
  ["batch", { batch: { observations: [CHANGE] } }],
])("a gate behind a refused %s finds the waiver ended", async (call, input) => {
  const lineage = objectWorld().lineage("orders");
  await lineage("batch", PLANNED);
  await lineage("observe", { key: "policy", status: "suspect", expectedGeneration: 1 });
  await lineage("waive", { key: "policy", reason: "It is down.", forMs: 600_000 });
  expect((await lineage("gateOnce", REQUEST)).allowed).toBe(true);
  const [refused, gated] = await Promise.all([
    lineage(call, input).catch((error) => error.problem),
    lineage("gateOnce", REQUEST),
  ]);
  expect([refused.code, gated.code]).toEqual(["generation_conflict", "dependency_unverified"]);
});
