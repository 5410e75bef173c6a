import { expect, test } from "vitest";
import { objectWorld } from "#test/support/objects.ts";

const YEAR_MS = 365 * 86_400_000;

test("a trouble that is swept away as the object wakes leaves the list too", async () => {
  const world = objectWorld();
  const lineage = world.lineage("orders");
  await lineage("publish", {
    artifact: { id: "plan", kind: "plan", payload: 1, dependencies: [] },
  });
  const { leaseId } = await lineage("gateOnce", {
    artifact: { id: "plan", revision: 1 },
    effect: 1,
    target: "shop",
    operation: "refund",
  });
  await lineage("reportOutcome", { leaseId, outcome: "unknown" });
  await world.pass(1000);
  expect(world.listed["lineage/orders"].troubles).toEqual(["outcome_unknown"]);
  world.abort("lineage/orders");
  world.now += YEAR_MS;
  await world.pass(1000);
  expect(world.listed["lineage/orders"].troubles).toEqual([]);
});
