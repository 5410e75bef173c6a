import { expect, test, vi } from "vitest";
import { settings } from "#core/schemas/lineage.ts";
import { defaultExpiryMs } from "#platform/env.ts";
import { codeOf, lineageIn } from "#test/support/lineage-calls.ts";
import { objectWorld } from "#test/support/objects.ts";

const IDLE_MS = 5000;
const DAY_MS = 86_400_000;

async function order({ expireAfterIdleMs = IDLE_MS, deployment } = {}) {
  const env = { STILLHOLDS_EXPIRE_AFTER_IDLE_MS: deployment };
  const world = objectWorld({ defaultExpiryMs: () => defaultExpiryMs(env) });
  const a = lineageIn(world);
  const fact = await a.observe("order", "v1");
  const plan = await a.publish("plan", [fact]);
  if (expireAfterIdleMs) await a.call("putSettings", { expireAfterIdleMs });
  const existsAfter = async (ms) => {
    await world.pass(ms);
    return (await codeOf(a.call("status", {}))) !== "lineage_not_found";
  };
  const report = ({ leaseId }, outcome) => a.call("reportOutcome", { leaseId, outcome });
  const allow = (more) => a.call("gateOnce", a.terms(plan, more));
  return { world, a, fact, plan, existsAfter, report, allow };
}

test("an idle lineage is deleted, keeps what a deletion keeps, and then has no alarm", async () => {
  const { world, a, fact, plan, existsAfter, report, allow } = await order();
  await report(await allow({ onceKey: "refund" }), "done");
  await report(await allow({ idempotencyKey: '"request"' }), "done");
  expect(await existsAfter(IDLE_MS - 1)).toBe(true);
  expect(await existsAfter(1000)).toBe(false);
  const { type, actor, data } = JSON.parse(world.history["lineage/a"].at(-1).body);
  expect([type, actor.id, data.reason]).toEqual(["lineage.deleted", "service", "expired"]);

  const again = await a.observe("order", "v1");
  const next = await a.publish("plan", [again]);
  expect(next.revision).toBe(plan.revision + 1);
  expect(await a.gate(next, { onceKey: "refund" })).toBe("effect_already_used");
  expect(await a.gate(next, { idempotencyKey: '"request"' })).toBe("lease_consumed");
  expect((await a.publish("old", [fact])).status).toBe("stale");

  await a.call("putSettings", { expireAfterIdleMs: IDLE_MS });
  expect(await existsAfter(2 * DAY_MS)).toBe(false);
  expect(world.alarmAt("lineage/a")).toBe(Infinity);
});

test("a write or a decision starts the time again, across a restart, and a read does not", async () => {
  const { world, a, existsAfter } = await order();
  await world.pass(IDLE_MS - 1000);
  await a.observe("other", "v1");
  world.abort("lineage/a");
  expect(await existsAfter(IDLE_MS - 1)).toBe(true);
  await a.fact("order");
  expect(await existsAfter(2)).toBe(false);
});

test.each([
  ["alone", (seen) => ["observe", seen]],
  ["in a batch", (seen) => ["batch", { batch: { observations: [seen] } }]],
])("an observation that finds no change starts the time again, %s", async (_, callOf) => {
  const { world, a, fact, existsAfter } = await order();
  await world.pass(IDLE_MS - 1000);
  await a.call(...callOf({ key: "order", version: "v1", value: "v1" }));
  world.abort("lineage/a");
  expect(await existsAfter(IDLE_MS - 1)).toBe(true);
  expect(await a.fact("order")).toMatchObject(fact);
  expect(await existsAfter(2)).toBe(false);
});

test("shipping an earlier event does not undo a later use", async () => {
  const { world, a, existsAfter } = await order();
  await world.pass(200);
  await a.call("observe", { key: "order", version: "v1", value: "v1" });
  await world.pass(1000);
  world.abort("lineage/a");
  expect(await existsAfter(IDLE_MS - 1001)).toBe(true);
  expect(await existsAfter(2)).toBe(false);
});

test("a source's changes do not keep it, and the source then forgets it", async () => {
  const { world, a, existsAfter } = await order();
  const policy = world.source("policy");
  await policy("put", { kind: "push", holdMs: 1000 });
  const set = (n) =>
    policy("observe", { key: "limit", version: `v${n}`, value: { n }, overwrite: true });
  await set(1);
  await a.publish("p", [
    { source: "policy", key: "limit", generation: 1, pin: { except: ["/n"] } },
  ]);
  await world.pass(3000);
  await set(2);
  expect(await existsAfter(IDLE_MS - 2000)).toBe(false);
  expect(world.history["lineage/a"].map(({ type }) => type)).toContain("fact.changed");
  await world.pass(60_000);
  await set(3);
  await world.pass(60_000);
  expect(world.db("source/policy").all("select * from subscribers")).toEqual([]);
});

test("it waits for an open lease", async () => {
  const { a, plan, existsAfter } = await order();
  await a.call("acquire", a.terms(plan, { ttlMs: 20_000 }));
  expect(await existsAfter(19_999)).toBe(true);
  expect(await existsAfter(2)).toBe(false);
});

test.each([undefined, "unknown"])("it waits for a onceKey's outcome of %s", async (outcome) => {
  const { world, existsAfter, report, allow } = await order();
  const decision = await allow({ onceKey: "refund" });
  if (outcome) await report(decision, outcome);
  expect(await existsAfter(400 * DAY_MS)).toBe(true);
  expect(world.alarmAt("lineage/a")).toBe(Infinity);
  await report(decision, "done");
  expect(await existsAfter(IDLE_MS + 1)).toBe(false);
});

test("without a onceKey it waits for an outcome as long as one can be reported", async () => {
  const { existsAfter, allow } = await order();
  await allow({ ttlMs: 1000 });
  expect(await existsAfter(DAY_MS)).toBe(true);
  expect(await existsAfter(1001)).toBe(false);
});

test("it waits for an open approval, whose effect needs approval afterwards too", async () => {
  const { world, a, plan, existsAfter } = await order();
  const expiresAt = new Date(world.now + 60_000).toISOString();
  await a.call("askApproval", a.terms(plan, { expiresAt }));
  expect(await existsAfter(59_000)).toBe(true);
  expect(await existsAfter(3000)).toBe(false);
  const next = await a.publish("plan", [await a.observe("order", "v1")]);
  expect(await a.gate(next)).toBe("approval_required");
});

test("it waits for history, and a faulted lineage stays", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const { world, existsAfter } = await order();
  world.history["lineage/a"] = Object.freeze([]);
  expect(await existsAfter(10 * IDLE_MS)).toBe(true);
  world.history["lineage/a"] = [];
  expect(await existsAfter(120_000)).toBe(false);

  const faulted = await order();
  await faulted.a.call("restorePage", { page: await faulted.a.backUp() });
  expect(await faulted.existsAfter(DAY_MS)).toBe(true);
  await faulted.a.recover();
  expect(await faulted.existsAfter(IDLE_MS + 1)).toBe(false);
});

test.each([
  [undefined, null, undefined, true],
  ["0", null, undefined, true],
  ["5000", null, 5000, false],
  ["5000", "never", "never", true],
  ["5000", 2 * DAY_MS, 2 * DAY_MS, true],
])("a default of %s and a setting of %s", async (deployment, expireAfterIdleMs, shown, stays) => {
  const { a, existsAfter } = await order({ deployment, expireAfterIdleMs });
  expect((await a.call("status", {})).settings.expireAfterIdleMs).toBe(shown);
  expect(await existsAfter(DAY_MS)).toBe(stays);
});

test.each(["7d", "999"])("a default of %s is refused, and deletes nothing", async (deployment) => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const { world, a, plan } = await order({ deployment, expireAfterIdleMs: null });
  await world.pass(400 * DAY_MS);
  expect(world.history["lineage/a"]).toHaveLength(2);
  expect(await codeOf(a.call("status", {}))).toBe("not_configured");
  expect(await a.gate(plan)).toBe("allowed");
});

test.each([0, 999, 1000.5, "7d", 1e15])("a setting of %s is refused", (expireAfterIdleMs) => {
  expect(settings.partial().safeParse({ expireAfterIdleMs }).success).toBe(false);
});

test("a lineage's only revision is swept once retired, and no number of it is given again", async () => {
  const { world, a, fact, plan } = await order({ expireAfterIdleMs: null });
  await a.call("retire", { id: plan.id, revision: plan.revision });
  await world.pass(9 * DAY_MS);
  expect(world.sql("lineage/a", "select * from payloads")).toEqual([]);
  expect(world.alarmAt("lineage/a")).toBe(Infinity);
  expect(await a.gate(plan)).toBe("artifact_not_found");
  await a.publish("plan", [fact]);
  expect(world.sql("lineage/a", "select id, revision from revisions")).toEqual([
    { id: 2, revision: 2 },
  ]);
});
