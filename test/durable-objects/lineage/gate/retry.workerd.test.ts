import { describe, expect, test } from "vitest";
import { LIMITS } from "#core/limits.ts";
import { advanceClock, ok, sdk, verdict } from "#test/support/workerd/api.ts";
import { OTHER_EFFECT, withAgent } from "#test/support/workerd/approvals.ts";
import { DAY, HOUR, pass } from "#test/support/workerd/time.ts";

const ONCE = { onceKey: "refund:42" };
const DECLARED = { ...ONCE, deduplicatesForMs: DAY };
const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}$/;

/** The first try was allowed, and met a 503. */
async function afterA503() {
  const given = await withAgent();
  const first = await ok(given.gate(given.plan, DECLARED));
  await ok(given.report(first, "unknown"));
  return { ...given, first };
}

test("the same effect is allowed again as the same decision, long after its lease expired", async () => {
  const { lineage, plan, gate, report, first } = await afterA503();
  expect(first.idempotencyKey).toMatch(UUID);
  await pass(lineage, 23 * HOUR);
  expect(await ok(gate(plan, ONCE))).toEqual({ ...first, retries: 1 });
  expect(await ok(gate(plan, DECLARED))).toEqual({ ...first, retries: 2 });
  await ok(report(first, "done"));
  expect(await verdict(gate(plan, DECLARED))).toBe("effect_already_used");
  const { events } = await sdk().operations.explain(first.decisionId);
  expect(events.filter(({ type }) => type === "gate.retried")).toHaveLength(2);
});

test("a lease is retried by gating it again, also if nothing was reported", async () => {
  const { lineage, plan } = await withAgent();
  const lease = await lineage.lease(plan);
  const first = await ok(lineage.gate(lease, { deduplicatesForMs: 3 * DAY, callId: "a" }));
  expect(await ok(lineage.gate(lease, { callId: "a" }))).toEqual({ ...first, replayed: true });
  await pass(lineage, 2 * DAY);
  expect(await ok(lineage.gate(lease, { callId: "b" }))).toEqual({ ...first, retries: 1 });
  expect(await verdict(lineage.gate(lease, OTHER_EFFECT))).toBe("effect_mismatch");
  advanceClock(DAY);
  expect(await verdict(lineage.gate(lease, { callId: "a" }))).toBe("lease_consumed");
});

test("a declaration counts on the first call only", async () => {
  const { plan, gate, report } = await withAgent();
  const first = await ok(gate(plan, ONCE));
  expect(first).not.toHaveProperty("idempotencyKey");
  await ok(report(first, "unknown"));
  expect(await verdict(gate(plan, DECLARED))).toBe("effect_already_used");
});

test("a retry is for the same key, revision, effect and assurance, in time", async () => {
  const { plan, publish, gate, other } = await afterA503();
  const used = "effect_already_used";
  expect(await verdict(gate(plan, DECLARED, other))).toBe(used);
  expect(await verdict(gate(plan, { ...DECLARED, ...OTHER_EFFECT }))).toBe(used);
  expect(await verdict(gate(plan, { ...DECLARED, target: "elsewhere" }))).toBe(used);
  expect(await verdict(gate(await publish(), DECLARED))).toBe(used);
  advanceClock(DAY);
  expect(await verdict(gate(plan, { ...ONCE, deduplicatesForMs: 9 * DAY }))).toBe(used);
});

test.each([
  ["a fact changes", "artifact_stale", "lease_stale", (lineage) => lineage.observe("policy", "v2")],
  [
    "a fact is suspect",
    "dependency_unverified",
    "dependency_unverified",
    (lineage) => lineage.observe("policy", undefined, { status: "suspect" }),
  ],
  [
    "the plan is retired",
    "artifact_retired",
    "lease_revoked",
    (lineage) => lineage.post("/artifacts/plan/1/retire"),
  ],
])("there is no retry once %s", async (_, inOneCall, onTheLease, upset) => {
  const { lineage, plan, gate, first, agent } = await afterA503();
  advanceClock(HOUR);
  await upset(lineage);
  expect(await verdict(gate(plan, DECLARED))).toBe(inOneCall);
  expect(await verdict(lineage.gate({ id: first.leaseId }, {}, agent))).toBe(onTheLease);
});

test("a use that was freed gets a new idempotency key", async () => {
  const { plan, gate, report, first } = await afterA503();
  await ok(report(first, "failed_no_effect"));
  const second = await ok(gate(plan, DECLARED));
  expect(second.decisionId).not.toBe(first.decisionId);
  expect(second.idempotencyKey).not.toBe(first.idempotencyKey);
});

test("after a retry only an admin frees the onceKey, however much later", async () => {
  const { lineage, plan, gate, report, first } = await afterA503();
  await ok(gate(plan, DECLARED));
  expect((await ok(report(first, "failed_no_effect"))).lease.kept).toBe(true);
  expect(await verdict(gate(plan, DECLARED))).toBe("effect_already_used");
  await pass(lineage, 40 * DAY);
  await ok(report(first, "failed_no_effect", {}));
  expect((await ok(gate(plan, DECLARED))).idempotencyKey).not.toBe(first.idempotencyKey);
});

describe("under an approval", () => {
  test("the agent's own declaration counts for nothing", async () => {
    const { plan, approved, gate } = await withAgent();
    await approved();
    expect(await ok(gate(plan, DECLARED))).not.toHaveProperty("idempotencyKey");
    expect(await verdict(gate(plan, DECLARED))).toBe("effect_already_used");
  });

  test("the approval declares it, and after a retry an approver cannot free it", async () => {
    const { plan, approved, gate, report, manager, other } = await withAgent();
    await approved(plan, { deduplicatesForMs: HOUR });
    const first = await ok(gate());
    expect(await ok(gate())).toEqual({ ...first, retries: 1 });
    expect(await verdict(gate(plan, {}, other))).toBe("effect_already_used");
    expect((await ok(report(first, "failed_no_effect", manager))).lease.kept).toBe(true);
    expect(await verdict(gate())).toBe("effect_already_used");
    await ok(report(first, "failed_no_effect", {}));
    expect((await ok(gate())).idempotencyKey).not.toBe(first.idempotencyKey);
  });
});

test("the doctor lists the outcomes that stay unknown, until they are reported", async () => {
  const { lineage, plan, gate, report, first } = await afterA503();
  const silent = await ok(gate(plan, { ...DECLARED, onceKey: "silent" }));
  await ok(gate(plan, { onceKey: "never meant to be reported" }));
  const listed = async () =>
    (await sdk().operations.doctor({ lineage: lineage.name })).problems.flatMap(({ code, fix }) =>
      code === "outcome_unknown" ? fix.split(" ")[2] : [],
    );
  expect(await listed()).toEqual([first.leaseId]);
  advanceClock(LIMITS.outcomeWithinMs);
  expect(await listed()).toEqual([first.leaseId, silent.leaseId]);
  await ok(report(first, "done"));
  await ok(report(silent, "failed_no_effect"));
  expect(await listed()).toEqual([]);
});
