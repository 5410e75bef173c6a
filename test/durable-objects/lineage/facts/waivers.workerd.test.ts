import { expect, test } from "vitest";
import {
  advanceClock,
  api,
  newKey,
  newLineage,
  ok,
  sdk,
  verdict,
  withPlan,
} from "#test/support/workerd/api.ts";
import { DAY, HOUR, pass } from "#test/support/workerd/time.ts";

const terms = { key: "policy", forMs: HOUR, reason: "The policy service is down." };
const doubt = (lineage, key = "policy") =>
  lineage.observe(key, undefined, { status: "suspect", cause: "It timed out." });
async function waived(more) {
  const { lineage, plan } = await withPlan(more);
  await doubt(lineage);
  expect((await lineage.gateOnce(plan)).body).toMatchObject({
    code: "dependency_unverified",
    suspect: [{ key: "policy", cause: "It timed out." }],
  });
  await ok(lineage.post("/waivers", terms));
  return { lineage, plan };
}

test("a waiver lets a suspect fact pass until its time is up, and shows on each decision", async () => {
  const { lineage, plan } = await waived();
  const used = [{ key: "policy", reason: terms.reason, by: { name: "admin" } }];
  for (const allow of [
    await ok(lineage.gateOnce(plan)),
    await ok(lineage.gate(await lineage.lease(plan))),
  ]) {
    expect(allow).toMatchObject({ assurance: "declared", waivers: used });
    expect((await sdk().operations.explain(allow.decisionId)).decision.waivers).toMatchObject(used);
  }
  expect(
    (await lineage.history()).find(({ type }) => type === "waiver.granted").data,
  ).toMatchObject(used[0]);
  expect(await lineage.statusOf(plan)).toBe("suspect");
  advanceClock(HOUR);
  expect(await verdict(lineage.gateOnce(plan))).toBe("dependency_unverified");
});

test("it gives no more than declared assurance, and covers no other fact", async () => {
  const { lineage, plan } = await waived({ completeness: "observed" });
  expect(await verdict(lineage.gateOnce(plan, { assurance: "observed" }))).toBe(
    "dependency_unverified",
  );
  await lineage.observe("order", "v1");
  const both = await lineage.publish("both", ["policy", "order"]);
  await doubt(lineage, "order");
  expect((await lineage.gateOnce(both)).body.suspect).toMatchObject([{ key: "order" }]);
});

test("it never covers a change", async () => {
  const { lineage, plan } = await waived();
  const lease = await lineage.lease(plan);
  await lineage.observe("policy", "v2", { status: "suspect" });
  expect(await verdict(lineage.gate(lease))).toBe("lease_stale");
  const next = await lineage.publish("next", ["policy"]);
  expect(await verdict(lineage.gateOnce(next))).toBe("dependency_unverified");
  await lineage.observe("policy", undefined, { status: "revoked" });
  expect(await verdict(lineage.post("/waivers", terms))).toBe("cannot_waive");
});

test("it ends on request or with the next good reading, and is not there for the next outage", async () => {
  const { lineage, plan } = await waived();
  const lease = await lineage.lease(plan);
  expect(await ok(api("DELETE", `${lineage.base}/waivers?key=policy`))).toEqual({ ended: true });
  expect(await verdict(lineage.gate(lease))).toBe("dependency_unverified");
  await ok(lineage.post("/waivers", terms));
  await lineage.observe("policy", "v1");
  expect((await ok(lineage.gateOnce(plan))).waivers).toBeUndefined();
  await doubt(lineage);
  expect(await verdict(lineage.gateOnce(plan))).toBe("dependency_unverified");
});

test("a source's lapsed fact can be waived in one lineage, and a change still gets through", async () => {
  const source = sdk().source(`source-${crypto.randomUUID()}`);
  await source.put({ kind: "push", maxAgeMs: HOUR });
  await source.set("policy", { value: 1 });
  const [lineage, other] = [newLineage(), newLineage()];
  const pin = { source: source.name, key: "policy", generation: 1 };
  const [plan] = [await lineage.publish("plan", [pin]), await other.publish("plan", [pin])];
  await pass(lineage, 2 * HOUR);
  await ok(lineage.post("/waivers", { ...terms, source: source.name }));
  advanceClock(60_000);
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
  expect(await verdict(other.gateOnce(plan))).toBe("dependency_unverified");
  await source.set("policy", { value: 2 });
  expect(await verdict(lineage.gateOnce(plan))).toBe("artifact_stale");
});

test("it takes an admin, a reason, a limited time and a suspect fact", async () => {
  const { lineage } = await withPlan();
  expect(await verdict(lineage.post("/waivers", terms))).toBe("cannot_waive");
  await doubt(lineage);
  const key = await newKey(["read", "observe", "publish", "gate"]);
  expect(await verdict(lineage.post("/waivers", terms, { key }))).toBe("forbidden");
  for (const wrong of [{ reason: "" }, { forMs: DAY + 1 }])
    expect(await verdict(lineage.post("/waivers", { ...terms, ...wrong }))).toBe("invalid_request");
});
