import { expect, test, vi } from "vitest";
import { Store } from "#platform/object/store.ts";
import { objectWorld } from "#test/support/objects.ts";

const REQUEST = {
  artifact: { id: "plan", revision: 1 },
  effect: { order: 42 },
  target: "shop",
  operation: "refund",
};

test("a decision that waits for no hold reads each row once", async () => {
  const world = objectWorld();
  const lineage = world.lineage("shop");
  await lineage("observe", { key: "policy", version: "v1", value: 100 });
  await lineage("publish", {
    artifact: {
      id: "plan",
      kind: "plan",
      payload: null,
      dependencies: [{ key: "policy", generation: 1 }],
    },
  });
  await lineage("gateOnce", REQUEST);
  const { lease } = await lineage("acquire", { ...REQUEST, onceKey: "refund:42" });

  const statements = vi.spyOn(Store.prototype, "exec");
  async function tablesRead(call, input) {
    statements.mockClear();
    expect((await lineage(call, input)).allowed).toBe(true);
    return statements.mock.calls.flatMap(([text]) => /^select .* from (\w+)/.exec(text)?.[1] ?? []);
  }
  const presented = { leaseId: lease.id, effect: REQUEST.effect, callId: "first-call" };
  for (const call of ["validate", "gate", "gate"]) {
    expect(await tablesRead(call, presented)).toEqual(["leases", "revisions", "once_keys"]);
  }
  expect(await tablesRead("gateOnce", REQUEST)).toEqual(["revisions"]);
});
