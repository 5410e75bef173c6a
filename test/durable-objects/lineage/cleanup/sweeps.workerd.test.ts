import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { newLineage, ok, sdk, verdict, withPlan } from "#test/support/workerd/api.ts";
import { DAY, HOUR, pass, rows } from "#test/support/workerd/time.ts";

const kept = async (lineage) =>
  (await lineage.sql("select artifact || '@' || revision as name from revisions order by id")).map(
    ({ name }) => name,
  );
const retire = (lineage, { id, revision }) =>
  ok(lineage.post(`/artifacts/${id}/${revision}/retire`));
const sound = async ({ name }) =>
  expect(await sdk().lineage(name).checkIntegrity()).toMatchObject({ ok: true });

test("a lease keeps its code for an hour past its expiry, and a used one for a day", async () => {
  const { lineage, plan } = await withPlan();
  const [unused, used] = [await lineage.lease(plan, { ttlMs: HOUR }), await lineage.lease(plan)];
  const { decisionId } = await ok(lineage.gate(used));
  await pass(lineage, 2 * HOUR - 60_000);
  expect(await verdict(lineage.gate(unused))).toBe("lease_expired");
  await pass(lineage, HOUR);
  expect(await verdict(lineage.gate(unused))).toBe("lease_not_found");
  expect(await verdict(lineage.gate(used))).toBe("lease_consumed");
  await pass(lineage, DAY);
  expect(await verdict(lineage.gate(used))).toBe("lease_not_found");
  expect((await sdk().operations.explain(decisionId)).decision.leaseId).toBe(used.id);
});

test("a lease stays while its onceKey awaits an outcome, and a onceKey stays for good", async () => {
  const { lineage, plan } = await withPlan();
  const report = ({ leaseId }, outcome) =>
    ok(lineage.post(`/leases/${leaseId}/outcome`, { outcome }));
  const open = await ok(lineage.gateOnce(plan, { onceKey: "open" }));
  await report(open, "unknown");
  await report(await ok(lineage.gateOnce(plan, { onceKey: "done" })), "done");
  await pass(lineage, 400 * DAY);
  expect(await rows(lineage, "leases")).toBe(1);
  expect(await verdict(lineage.gateOnce(plan, { onceKey: "done" }))).toBe("effect_already_used");
  await report(open, "failed_no_effect");
  expect(await verdict(lineage.gateOnce(plan, { onceKey: "open" }))).toBe("allowed");
});

test("finished revisions go after a week, unless something kept names them", async () => {
  const lineage = newLineage();
  await lineage.observe("policy", "v1");
  await lineage.observe("moved", "v1");
  const base = await lineage.publish("base", ["policy"]);
  const done = await lineage.publish("done", [base]);
  const needed = await lineage.publish("needed", ["policy"]);
  const seen = await lineage.publish("seen", ["policy"]);
  const leased = await lineage.publish("leased", ["policy"]);
  await lineage.publish("redo", ["moved"]);
  await lineage.publish("replanned", ["policy"]);
  await lineage.publish("replanned", ["policy"], { payload: 2 });
  const live = await lineage.publish("live", [
    needed,
    { artifact: "seen", revision: 1, required: false },
  ]);
  await ok(lineage.gateOnce(leased, { onceKey: "open" }));
  await lineage.observe("moved", "v2");
  for (const artifact of [base, done, needed, seen, leased]) await retire(lineage, artifact);

  await pass(lineage, 6 * DAY);
  expect(await kept(lineage)).toHaveLength(9);
  await pass(lineage, DAY + HOUR);
  expect(await kept(lineage)).toEqual([
    "needed@1",
    "seen@1",
    "leased@1",
    "redo@1",
    "replanned@2",
    "live@1",
  ]);
  expect(await rows(lineage, "causes")).toBe(1);
  await sound(lineage);
  expect(await verdict(lineage.gateOnce(done))).toBe("artifact_not_found");
  expect((await lineage.publish("done", ["policy"])).revision).toBe(2);
  await lineage.observe("policy", "v2");
  expect(await verdict(lineage.gateOnce(live))).toBe("artifact_stale");
});

test("a retired revision comes to rest once its last dependant has gone stale", async () => {
  const { lineage, plan } = await withPlan();
  await lineage.observe("order", "v1");
  await lineage.publish("child", [plan, "order"]);
  await retire(lineage, plan);
  await lineage.observe("order", "v2");
  await pass(lineage, DAY + HOUR);
  expect((await lineage.observe("policy", "v2")).staleCount).toBe(0);
});

test("thousands of rows go in bounded steps, and then the lineage is never woken again", async () => {
  const lineage = newLineage();
  const expiresAt = new Date(Date.now() + HOUR).toISOString();
  for (const batch of [0, 1, 2]) {
    const numbered = Array.from({ length: 450 }, (_, n) => batch * 450 + n);
    const observations = numbered.map((n) => ({
      key: "k",
      version: `v${n}`,
      value: n,
      expectedGeneration: n,
      eventId: `e${n}`,
    }));
    const artifacts = numbered.map((n) => lineage.draft(`a${n}`, [], { expiresAt }));
    await ok(
      lineage.post(
        "/batch",
        { observations, artifacts },
        { headers: { "idempotency-key": `b${batch}` } },
      ),
    );
  }
  await pass(lineage, 2 * HOUR);
  await pass(lineage, 31 * DAY);
  const left = {};
  for (const table of ["revisions", "payloads", "seen_events", "publications", "fact_versions"])
    left[table] = await rows(lineage, table);
  expect(left).toEqual({
    revisions: 0,
    payloads: 0,
    seen_events: 0,
    publications: 0,
    fact_versions: 100,
  });
  const steps = (await lineage.history()).filter(({ type }) => type === "artifacts.dropped");
  expect(Math.max(...steps.map(({ data }) => data.revisions.length))).toBe(200);
  await sound(lineage);

  await pass(lineage, 2 * DAY);
  const nextAlarm = await runInDurableObject(lineage.stub(), async (object, { storage }) => {
    await storage.deleteAlarm();
    await object.alarm();
    return storage.getAlarm();
  });
  expect(nextAlarm).toBeNull();
});

test("a copy of a source's fact goes with the last revision that pinned it", async () => {
  const source = sdk().source(`source-${crypto.randomUUID()}`);
  await source.put({ kind: "push" });
  await source.set("limit", { value: 1 });
  const lineage = newLineage();
  const pin = { source: source.name, key: "limit", generation: 1 };
  await retire(lineage, await lineage.publish("old", [pin]));
  await lineage.observe("own", "v1");
  await lineage.publish("newest", ["own"]);
  await pass(lineage, 8 * DAY);
  expect(await lineage.sql("select key from facts")).toEqual([{ key: "own" }]);
  const again = await lineage.publish("again", [pin]);
  await source.set("limit", { value: 2 });
  expect(await verdict(lineage.gateOnce(again))).toBe("artifact_stale");
});
