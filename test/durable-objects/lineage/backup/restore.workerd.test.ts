import { expect, test } from "vitest";
import { verifyChain } from "#core/chain.ts";
import { api, newKey, newLineage, ok, sdk, verdict, withPlan } from "#test/support/workerd/api.ts";
import { exportOf, lose, recover, restore, snapshot } from "#test/support/workerd/stores.ts";
import { ageAllHistory, DAY, pass, rows } from "#test/support/workerd/time.ts";

const { operations } = sdk();
const reread = (lineage, key, version) =>
  ok(lineage.post("/observations", { key, version, value: version }));

/** A backup is taken, and then a onceKey is used, a plan replaced, one retired and a fact moved. */
async function overtaken(backUp) {
  const { lineage, plan } = await withPlan();
  await lineage.observe("order", "v1");
  const replaced = await lineage.publish("replaced", ["policy"]);
  const retired = await lineage.publish("retired", ["policy"]);
  const onOrder = await lineage.publish("on-order", ["order"]);
  await ok(lineage.gateOnce(plan, { onceKey: "before" }));
  const lease = await lineage.lease(plan, { ttlMs: 600_000 });
  const backup = await backUp(lineage);

  await ok(lineage.gate(lease));
  await ok(lineage.gateOnce(plan, { onceKey: "after" }));
  await lineage.publish("replaced", ["policy"], { payload: 2 });
  await ok(lineage.post("/artifacts/retired/1/retire"));
  await lineage.observe("order", "v2");
  await lineage.history();

  async function expectNothingRevived() {
    expect(await verdict(lineage.gateOnce(plan))).toBe("lineage_faulted");
    expect(await recover(lineage)).toMatchObject({ done: true });
    expect(await verdict(lineage.gateOnce(plan))).toBe("dependency_unverified");
    await reread(lineage, "policy", "v1");
    expect((await reread(lineage, "order", "v2")).observation).toMatchObject({
      generation: 2,
      status: "current",
    });
    expect({
      plan: await verdict(lineage.gateOnce(plan)),
      before: await verdict(lineage.gateOnce(plan, { onceKey: "before" })),
      after: await verdict(lineage.gateOnce(plan, { onceKey: "after" })),
      replaced: await verdict(lineage.gateOnce(replaced)),
      retired: await verdict(lineage.gateOnce(retired)),
      onOrder: await verdict(lineage.gateOnce(onOrder)),
    }).toEqual({
      plan: "allowed",
      before: "effect_already_used",
      after: "effect_already_used",
      replaced: "artifact_stale",
      retired: "artifact_retired",
      onOrder: "artifact_stale",
    });
    expect(await verdict(lineage.gate(lease))).toMatch(/lease_not_found|lineage_faulted/);
    const next = await lineage.publish("replaced", ["policy"], { payload: 3 });
    expect(next.revision).toBeGreaterThan(2);
    expect(await sdk().lineage(lineage.name).checkIntegrity()).toMatchObject({ ok: true });
  }
  return { lineage, backup, expectNothingRevived };
}

test.each([
  ["a live lineage", () => {}],
  ["a deleted lineage", ({ name }) => operations.deleteLineage(name)],
  ["a lost store", lose],
])("a restore over %s revives nothing that ended after the export", async (_, mishap) => {
  const { lineage, backup, expectNothingRevived } = await overtaken(exportOf);
  const { epoch } = (await ok(lineage.get(""))).lineage;
  await mishap(lineage);
  expect((await restore(lineage, backup)).epoch).not.toBe(epoch);
  expect((await ok(lineage.get(""))).lineage.fault.cause).toBe("restored");
  await expectNothingRevived();
  expect(verifyChain(await lineage.history()).ok).toBe(true);
});

test("a store that was rolled back takes in what it missed before recovery ends", async () => {
  const { lineage, backup: rollBack, expectNothingRevived } = await overtaken(snapshot);
  await rollBack();
  await lineage.observe("anything", "v1");
  await lineage.history();
  await expectNothingRevived();
});

test("a number that a rolled-back store gave out again counts for neither meaning", async () => {
  const { lineage } = await withPlan();
  await lineage.observe("order", "v1");
  const rollBack = await snapshot(lineage);
  const lost = await lineage.publish("plan", ["policy"], { payload: "lost" });
  await lineage.observe("order", "lost");
  await lineage.history();
  await rollBack();
  const observations = [{ key: "order", version: "own", value: "own", expectedGeneration: 1 }];
  await ok(
    lineage.post("/batch", {
      observations,
      artifacts: [lineage.draft("plan", ["policy"], { payload: "own" })],
    }),
  );
  await lineage.history();
  await recover(lineage);
  await reread(lineage, "policy", "v1");
  expect(await verdict(lineage.gateOnce(lost))).toBe("artifact_stale");
  expect((await lineage.publish("late", [{ key: "order", generation: 2 }])).status).toBe("stale");
});

test("recovery refuses a rolled-back store whose missed history has aged away", async () => {
  const { lineage, backup: rollBack } = await overtaken(snapshot);
  await ageAllHistory();
  await rollBack();
  await lineage.observe("anything", "v1");
  await lineage.history();
  await pass(lineage, 1);
  expect(await verdict(lineage.post("/recover"))).toBe("history_incomplete");
  await operations.deleteLineage(lineage.name);
});

test("an export older than history is refused, unless the admin accepts the gap", async () => {
  const { lineage, backup } = await overtaken(exportOf);
  await ageAllHistory();
  await expect(restore(lineage, backup)).rejects.toMatchObject({ code: "history_incomplete" });
  expect((await ok(lineage.get(""))).lineage.faulted).toBe(false);
  await restore(lineage, backup, { withoutHistory: true });
  expect(await recover(lineage)).toMatchObject({ done: true });
  await reread(lineage, "policy", "v1");
  const plan = { id: "plan", revision: 1 };
  expect(await verdict(lineage.gateOnce(plan, { onceKey: "after" }))).toBe("effect_already_used");
  expect(await verdict(lineage.gateOnce({ id: "replaced", revision: 1 }))).toBe("artifact_stale");
});

test("a lost store is restored from a recent export although older history has gone", async () => {
  const { lineage } = await withPlan();
  await lineage.history();
  await ageAllHistory();
  const backup = await exportOf(lineage);
  await lose(lineage);
  await restore(lineage, backup);
  await lineage.history();
  expect(await recover(lineage)).toMatchObject({ done: true });
});

test("an export of many pages survives writes between them, and a bad one changes nothing", async () => {
  const { lineage, plan } = await withPlan();
  const payload = '"é\\'.repeat(40_000);
  for (const id of ["a", "b", "c"]) await lineage.publish(id, [plan], { payload });
  const pages = [];
  for await (const page of operations.exportLineage(lineage.name)) {
    await lineage.observe(`new-${pages.push(page)}`, "v1");
    await lineage.publish("c", [`new-${pages.length}`], { payload: pages.length });
  }
  expect(pages.length).toBeGreaterThan(1);
  const altered = { ...pages[0], records: pages[0].records.slice(1) };
  for (const bad of [[altered], [pages[1]], [pages[0], { ...pages[1], next: "x" }]])
    await expect(restore(lineage, bad)).rejects.toMatchObject({ code: "cannot_restore" });
  await expect(restore(newLineage(), pages)).rejects.toThrow(/only be restored under that name/);
  await expect(restore(lineage, [{ ...pages[0], version: 2 }])).rejects.toThrow(/newer version/);
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");

  await restore(lineage, pages);
  await recover(lineage);
  await reread(lineage, "policy", "v1");
  expect(await lineage.read({ id: "b", revision: 1 })).toMatchObject({
    payload,
    status: "fresh",
  });
  expect(await lineage.statusOf({ id: "c", revision: 1 })).toBe("stale");

  expect(await restore(lineage, pages.slice(0, 1))).toEqual({ restored: false });
  expect(await rows(lineage, "staged_pages")).toBe(1);
  await pass(lineage, DAY + 1);
  expect(await rows(lineage, "staged_pages")).toBe(0);
});

test("a restored plan is stale if its source moved meanwhile, whatever hold the lineage had", async () => {
  const source = sdk().source(`source-${crypto.randomUUID()}`);
  await source.put({ kind: "push" });
  await source.set("limit", { value: 1 });
  const lineage = newLineage();
  const plan = await lineage.publish("plan", [
    { source: source.name, key: "limit", generation: 1 },
  ]);
  const backup = await exportOf(lineage);
  await source.set("limit", { value: 2 });
  await restore(lineage, backup);
  await recover(lineage);
  expect(await verdict(lineage.gateOnce(plan))).toBe("artifact_stale");
});

test("after a deletion no old lease, pin, revision or onceKey counts under the same name", async () => {
  const { lineage, plan } = await withPlan({ payload: "a customer's address" });
  const lease = await lineage.lease(plan);
  const { decisionId } = await ok(lineage.gateOnce(plan, { onceKey: "refund" }));
  await lineage.sql("create table added_later as select 1");
  await operations.deleteLineage(lineage.name);
  expect(await verdict(lineage.get(""))).toBe("lineage_not_found");
  for (const table of ["payloads", "fact_values"]) expect(await rows(lineage, table)).toBe(0);
  expect(await rows(lineage, "sqlite_master where name = 'added_later'")).toBe(0);
  expect(await Array.fromAsync(sdk().lineages({ search: lineage.name }))).toEqual([]);
  expect((await operations.explain(decisionId)).facts).toMatchObject([{ version: "v1" }]);

  const { observation } = await reread(lineage, "policy", "other");
  const fresh = await lineage.publish("plan", [
    { key: "policy", generation: observation.generation },
  ]);
  await lineage.lease(fresh);
  expect(await verdict(lineage.gateOnce(fresh))).toBe("allowed");
  expect(await verdict(lineage.gate(lease))).toBe("lease_not_found");
  expect(await verdict(lineage.gateOnce(plan))).toBe("artifact_not_found");
  expect(await verdict(lineage.gateOnce(fresh, { onceKey: "refund" }))).toBe("effect_already_used");
  expect((await lineage.publish("late", [{ key: "policy", generation: 1 }])).status).toBe("stale");
  const history = await lineage.history();
  expect(history.map(({ type }) => type)).toContain("lineage.deleted");
  expect(verifyChain(history).ok).toBe(true);
});

test("only an admin may export, restore or delete", async () => {
  const { lineage } = await withPlan();
  const key = await newKey(["read", "observe", "publish", "gate"]);
  for (const [method, path] of [
    ["GET", "/export"],
    ["POST", "/restore"],
    ["DELETE", ""],
  ])
    expect(await verdict(api(method, lineage.base + path, undefined, { key }))).toBe("forbidden");
});
