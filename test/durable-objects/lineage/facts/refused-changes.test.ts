import { expect, test } from "vitest";
import { codeOf, lineageIn } from "#test/support/lineage-calls.ts";
import { objectWorld } from "#test/support/objects.ts";

const V2 = { key: "policy", version: "v2", value: "v2" };

test.each([
  ["a new version without its generation", "observe", V2],
  [
    "a revocation at another generation",
    "observe",
    { key: "policy", status: "revoked", expectedGeneration: 7 },
  ],
  [
    "a new version dated in the future",
    "observe",
    { ...V2, expectedGeneration: 1, observedAt: "2099-01-01T00:00:00Z" },
  ],
  [
    "a batch that fails",
    "batch",
    {
      batch: {
        observations: [
          { ...V2, expectedGeneration: 1 },
          { key: "none", status: "revoked" },
        ],
      },
    },
  ],
])(
  "%s is refused, and no waiver covers the fact until it is read again",
  async (_, call, input) => {
    const a = lineageIn(objectWorld());
    const plan = await a.publish("plan", [await a.observe("policy", "v1", { status: "suspect" })]);
    const waive = () => codeOf(a.call("waive", { key: "policy", forMs: 60_000, reason: "down" }));
    await waive();
    expect(await a.gate(plan)).toBe("allowed");

    await expect(a.call(call, input)).rejects.toThrow();
    expect([await a.gate(plan), await waive()]).toEqual(["dependency_unverified", "cannot_waive"]);
    await a.observe("policy", "v1");
    expect(await a.gate(plan)).toBe("allowed");
  },
);
