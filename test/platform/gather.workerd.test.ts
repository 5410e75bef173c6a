import { runInDurableObject } from "cloudflare:test";
import { expect, test, vi } from "vitest";
import { gatherer } from "#platform/object/gather.ts";
import { verdict, withPlan } from "#test/support/workerd/api.ts";

test("calls that come together wait for one turn, and go on in their order", async () => {
  let syncs = 0;
  const gather = gatherer({ sync: async () => void syncs++ });
  for (const round of [1, 2, 3]) {
    const started = [];
    const calls = [..."abc"].map(async (name) => {
      await gather();
      started.push(name);
    });
    expect(started).toEqual([]);
    await Promise.all(calls);
    expect([started.join(""), syncs]).toEqual(["abc", round]);
  }
});

test("few calls wait while they come one by one, and a crowd is noticed again", async () => {
  const gather = gatherer({ sync: async () => {} });
  const waited = [];
  for (let call = 0; call < 100; call++) {
    const turn = gather();
    if (turn) waited.push(call);
    await turn;
  }
  expect(waited).toEqual([0, 2, 6, 14, 30, 62, 94]);
  const crowd = Array.from({ length: 40 }, () => gather());
  expect(crowd.filter(Boolean)).toHaveLength(14);
  await Promise.all(crowd);
  expect(gather()).toBeInstanceOf(Promise);
});

test("a call goes on when the commit before it fails", async () => {
  const sync = () => Promise.reject(new Error("disk"));
  await expect(gatherer({ sync })()).resolves.toBeUndefined();
});

test("a call that is rolled back takes nothing with it from those that share its commit", async () => {
  const { lineage, plan } = await withPlan();
  // The first call of a new instance always waits for company.
  await lineage.abort();
  const caller = { id: "admin", name: "admin", scopes: ["admin"] };
  const gate = (onceKey) => ["gateOnce", lineage.terms(plan, { onceKey })];
  const batch = {
    observations: [{ key: "policy", version: "v2", value: 2, expectedGeneration: 1 }],
    artifacts: [lineage.draft("other", [{ key: "missing", generation: 1 }])],
  };
  const answers = await runInDurableObject(lineage.stub(), async (object, { storage }) => {
    const sync = vi.spyOn(storage, "sync");
    const all = await Promise.all(
      [gate("a"), ["batch", { batch }], gate("b"), gate("a")].map(async ([call, input]) =>
        JSON.parse(await object.call(JSON.stringify({ name: lineage.name, call, caller, input }))),
      ),
    );
    expect(sync).toHaveBeenCalledOnce();
    return all;
  });
  expect(answers).toMatchObject([
    { value: { allowed: true } },
    { ok: false, problem: { detail: expect.stringContaining("missing") } },
    { value: { allowed: true } },
    { value: { code: "effect_already_used" } },
  ]);
  await lineage.abort();
  for (const onceKey of "ab")
    expect(await verdict(lineage.gateOnce(plan, { onceKey }))).toBe("effect_already_used");
  expect(await lineage.statusOf(plan)).toBe("fresh");
});
