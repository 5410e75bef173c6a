import { expect, test } from "vitest";
import { advanceClock, verdict, withPlan } from "#test/support/workerd/api.ts";

const tally = (verdicts) =>
  Object.fromEntries(
    Object.entries(Object.groupBy(verdicts, String)).map(([name, all]) => [name, all.length]),
  );
const race = async (call) =>
  tally(await Promise.all(Array.from({ length: 64 }, (_, index) => verdict(call(index)))));

test("64 racing gates on one lease give one allow", async () => {
  const { lineage, plan } = await withPlan();
  const lease = await lineage.lease(plan);
  expect(await race((index) => lineage.gate(lease, { callId: `call-${index}` }))).toEqual({
    allowed: 1,
    lease_consumed: 63,
  });
  expect((await lineage.history()).filter((event) => event.type === "gate.allowed")).toHaveLength(
    1,
  );
});

test("64 racing one-call gates on one onceKey give one allow", async () => {
  const { lineage, plan } = await withPlan();
  expect(await race(() => lineage.gateOnce(plan, { onceKey: "refund:42" }))).toEqual({
    allowed: 1,
    effect_already_used: 63,
  });
});

test("a consumed lease stays consumed after the object is aborted", async () => {
  const { lineage, plan } = await withPlan();
  const lease = await lineage.lease(plan, { onceKey: "once" });
  expect(await verdict(lineage.gate(lease))).toBe("allowed");
  await lineage.abort();
  expect(await verdict(lineage.gate(lease))).toBe("lease_consumed");
  expect(await verdict(lineage.gateOnce(plan, { onceKey: "once" }))).toBe("effect_already_used");
});

test("the object's clock does not run backwards, even across a restart", async () => {
  const { lineage, plan } = await withPlan();
  const lease = await lineage.lease(plan);
  advanceClock(60_000);
  await lineage.observe("other", "v1");
  await lineage.abort();
  advanceClock(-60_000);
  expect(await verdict(lineage.gate(lease))).toBe("lease_expired");
});
