import { expect, test } from "vitest";
import { sealPage } from "#core/backup-page.ts";
import { lineageIn } from "#test/support/lineage-calls.ts";
import { objectWorld } from "#test/support/objects.ts";

async function withPlan() {
  const world = objectWorld();
  const a = lineageIn(world);
  const plan = await a.publish("plan", [await a.observe("policy", "v1")]);
  return { world, a, plan };
}

/** Restores into a service of its own, some time after the export. */
async function elsewhere(page, laterMs) {
  const world = objectWorld();
  world.now += laterMs;
  const restored = lineageIn(world);
  await restored.restore(page, { withoutHistory: true });
  return restored;
}

test.each([60_000, -60_000])(
  "restores without history give no generation or revision number twice, with the clock %d ms on",
  async (stepMs) => {
    const { a } = await withPlan();
    const first = await elsewhere(await a.backUp(), 120_000);
    await first.observe("policy", "v1.5");
    const page = await first.backUp();
    const copies = [
      a,
      first,
      await elsewhere(page, 120_000 + stepMs),
      await elsewhere(page, 120_000 + 2 * stepMs),
    ];
    const numbers = [];
    for (const [index, copy] of copies.entries()) {
      const reads = [
        await copy.observe("policy", `v${index + 2}`),
        await copy.observe("new", "v1"),
      ];
      const plans = [await copy.publish("plan", reads), await copy.publish("other", reads)];
      numbers.push(
        ...reads.map(({ key, generation }) => `${key}@${generation}`),
        ...plans.map(({ id, revision }) => `${id}@${revision}`),
      );
    }
    expect(numbers).toEqual([...new Set(numbers)]);
  },
);

test("a claim that is superseded across the leap is told by its own sentence", async () => {
  const a = lineageIn(objectWorld());
  const claim = (text) => ({
    artifact: {
      id: "claim/auth",
      kind: "claim",
      payload: { text },
      dependencies: [],
      completeness: "observed",
    },
  });
  await a.call("publish", claim("Auth uses JWTs"));
  const dependencies = [{ artifact: "claim/auth", revision: 1 }];
  await a.call("publish", {
    artifact: { id: "plan", kind: "plan", payload: {}, dependencies, completeness: "observed" },
  });
  const restored = await elsewhere(await a.backUp(), 1000);
  await restored.call("publish", claim("Auth uses sessions"));
  const artifact = { id: "plan", revision: 1 };
  const { changed } = await restored.call("gateOnce", {
    artifact,
    effect: {},
    target: "t",
    operation: "o",
  });
  expect(changed).toMatchObject([{ claim: { revision: 1, text: "Auth uses JWTs" } }]);
  expect(changed[0].supersededBy).toBeGreaterThan(2);
});

test("a plan on a read that the restore lost is born stale", async () => {
  const { a } = await withPlan();
  const page = await a.backUp();
  const lost = await a.observe("policy", "v2");
  const restored = await elsewhere(page, 1000);
  const read = await restored.observe("policy", "v3");
  expect((await restored.publish("late", [lost])).status).toBe("stale");
  expect(await restored.gate(await restored.publish("next", [read]))).toBe("allowed");
});

test("a lost store does not give out again a revision number that history never heard of", async () => {
  const { world, a } = await withPlan();
  const page = await a.backUp();
  await a.call("flush", {});
  const unshipped = await a.publish("plan", [await a.observe("policy", "v2")]);

  const next = Object.assign(objectWorld(), { now: world.now + 1000 });
  Object.assign(next.history, structuredClone(world.history));
  const restored = lineageIn(next);
  await restored.restore(page);
  const plan = await restored.publish("plan", [await restored.observe("policy", "v3")]);
  expect(plan.revision).toBeGreaterThan(unshipped.revision);
});

test("a store that is lost twice gives no number again, under a clock that is behind its first leap", async () => {
  let { world, a } = await withPlan();
  const page = await a.backUp();
  async function loseStore(stepMs) {
    const { now, history } = world;
    world = Object.assign(objectWorld(), { now: now + stepMs });
    Object.assign(world.history, structuredClone(history));
    a = lineageIn(world);
    await a.restore(page);
  }
  async function numbersOf(version) {
    const read = await a.observe("policy", version);
    return [read.generation, (await a.publish("plan", [read])).revision];
  }
  await loseStore(60_000);
  await numbersOf("v2");
  await a.call("flush", {});
  const unshipped = await numbersOf("v3");

  await loseStore(-30_000);
  const [generation, revision] = await numbersOf("v4");
  expect(generation).toBeGreaterThan(unshipped[0]);
  expect(revision).toBeGreaterThan(unshipped[1]);
});

test("a change that comes before history is read back takes a new generation", async () => {
  const { a } = await withPlan();
  const page = await a.backUp();
  const lost = await a.observe("policy", "v2");
  await a.call("flush", {});
  await a.call("restorePage", { page });
  expect((await a.observe("policy", "v3")).generation).toBeGreaterThan(lost.generation);
});

test("a lost revision supersedes, although its number went to an equal one that was born stale", async () => {
  const { a, plan } = await withPlan();
  const read = await a.observe("limit", "v1");
  const page = await a.backUp();
  await a.publish("plan", [read], { payload: "other" });
  await a.call("flush", {});
  await a.call("restorePage", { page });
  await a.observe("limit", "v2");
  expect((await a.publish("plan", [read], { payload: "other" })).status).toBe("stale");
  await a.recover();
  await a.observe("policy", "v1");
  expect(await a.gate(plan)).toBe("artifact_stale");
});

test("a fact that is known by its digest takes its value from the next reading", async () => {
  const { a } = await withPlan();
  const page = await a.backUp();
  const { digest, generation } = await a.observe("policy", "v2");
  await a.restore(page);
  await a.observe("policy", "v2");
  expect(await a.fact("policy")).toMatchObject({ value: "v2", generation });

  await a.observe("secret", "v2", { value: undefined, digest });
  expect((await a.fact("secret")).value).toBeUndefined();
  await a.observe("secret", "v2");
  expect(await a.fact("secret")).toMatchObject({ value: "v2", generation: expect.any(Number) });
});

const KEYS = [{ idempotencyKey: "before" }, { idempotencyKey: "after" }, { callId: "call" }];

test.each([
  ["a restore", ({ a, page }) => a.restore(page)],
  ["a deletion and a restore", ({ a, page }) => a.call("remove", {}).then(() => a.restore(page))],
  [
    "a rollback",
    async ({ a, rollBack }) => {
      rollBack();
      await a.observe("anything", "v1");
      await a.recover();
    },
  ],
  [
    "a rollback and a restore",
    async ({ a, page, rollBack }) => {
      rollBack();
      await a.restore(page);
    },
  ],
])("after %s a used request key gives no second allow", async (_, mishap) => {
  const { a, plan } = await withPlan();
  await a.gate(plan, KEYS[0]);
  const [page, rollBack] = [await a.backUp(), await a.snapshot()];
  for (const key of KEYS.slice(1)) await a.gate(plan, key);
  await a.call("flush", {});
  await mishap({ a, page, rollBack });
  await a.observe("policy", "v1");
  for (const key of KEYS) expect(await a.gate(plan, key)).toMatch(/lease_consumed|lineage_faulted/);
  expect(await a.gate(plan, { idempotencyKey: "new" })).toBe("allowed");
});

test("an export carries the used request keys, and they end when their leases would have", async () => {
  const { world, a, plan } = await withPlan();
  await a.gate(plan, KEYS[0]);
  const restored = await elsewhere(await a.backUp(), 1000);
  await restored.observe("policy", "v1");
  expect(await restored.gate(plan, KEYS[0])).toBe("lease_consumed");

  await a.call("remove", {});
  const next = await a.publish("plan", []);
  expect(await a.gate(next, KEYS[0])).toBe("lease_consumed");
  await world.pass(26 * 3_600_000);
  expect(await a.gate(next, KEYS[0])).toBe("allowed");
});

test.each(["a deleted store", "the export", "history"])(
  "a request key that %s knows of stays used for as long as its effect could be retried",
  async (from) => {
    const DAY_MS = 86_400_000;
    const { world, a, plan } = await withPlan();
    const request = { ...KEYS[0], deduplicatesForMs: 7 * DAY_MS };
    const [before, rollBack] = [await a.backUp(), await a.snapshot()];
    const { leaseId } = await a.call("gateOnce", a.terms(plan, request));
    await a.call("reportOutcome", { leaseId, outcome: "done" });
    const after = await a.backUp();
    await world.pass(3 * DAY_MS);
    if (from === "a deleted store") await a.call("remove", {});
    else {
      rollBack();
      await a.restore(from === "history" ? before : after);
    }
    const next = await a.publish("next", []);
    expect(await a.gate(next, request)).toBe("lease_consumed");
    await world.pass(6 * DAY_MS);
    expect(await a.gate(next, request)).toBe("allowed");
  },
);

test("where the first release recorded no key, its allow stands for any key on that effect", async () => {
  const { world, a, plan } = await withPlan();
  const rollBack = await a.snapshot();
  await a.gate(plan, KEYS[0]);
  const { digest: _, start, records, ...rest } = await a.backUp();
  const { hasRequests: __, ...oldStart } = start;
  const page = sealPage({
    ...rest,
    start: oldStart,
    records: records.filter(({ type }) => type !== "request"),
  });
  for (const event of world.history["lineage/a"])
    event.body = event.body.replace(/"requestKey":"[^"]*",/, "");
  rollBack();
  await a.restore(page);
  await a.observe("policy", "v1");
  expect(await a.gate(plan, KEYS[0])).toBe("lease_consumed");
  expect(await a.gate(plan, { idempotencyKey: "new", effect: "other" })).toBe("allowed");
});

test("a lineage that is made again while it is behind its history denies until it has caught up", async () => {
  const { a, plan } = await withPlan();
  const rollBack = await a.snapshot();
  await a.gate(plan, { onceKey: "refund" });
  await a.call("flush", {});
  rollBack();
  await a.call("remove", {});
  await a.call("flush", {});

  const next = await a.publish("next", []);
  expect(await a.gate(next, { onceKey: "refund" })).toBe("lineage_faulted");
  await a.recover();
  expect(await a.gate(next, { onceKey: "refund" })).toBe("effect_already_used");
  expect(await a.gate(next)).toBe("allowed");
});

test.each(["source", "own"])(
  "a narrow pin that a version of a %s fact broke after the export stays broken",
  async (home) => {
    const world = objectWorld();
    const a = lineageIn(world);
    const call = home === "own" ? a.call : world.source("s");
    if (home === "source") await call("put", { kind: "push" });
    let expectedGeneration = 0;
    const set = async (value) => {
      const input = { key: "balance", version: `v${value}`, value, expectedGeneration };
      const { observation } = await call("observe", input);
      expectedGeneration = observation.generation;
      return observation;
    };
    const plan = await a.publish("plan", [{ ...(await set(900)), pin: { while: "value >= 40" } }]);
    const page = await a.backUp();
    await set(12);
    expect(await a.gate(plan)).toBe("artifact_stale");
    await a.call("flush", {});
    await a.call("restorePage", { page });
    // This comes before history has been read back.
    expectedGeneration = home === "own" ? 1 : 2;
    await set(800);
    await a.recover();
    expect(await a.gate(plan)).toBe("artifact_stale");
    expect((await a.call("checkIntegrity", {})).ok).toBe(true);
  },
);

test("an export that the first release began has to start again", async () => {
  const { a } = await withPlan();
  const { epoch } = await a.call("status", {});
  const cursor = { epoch, seq: 2, lastFact: 1, lastRevision: 1, section: 3, position: [1] };
  await expect(a.call("exportPage", { after: JSON.stringify(cursor) })).rejects.toThrow(
    "upgraded. Start again",
  );
});
