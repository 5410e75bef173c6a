import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Stillholds, StillholdsError } from "#client/index.ts";
import { faultyProxy } from "#test/support/proxy.ts";
import { ADMIN_KEY, sharedService } from "#test/support/service.ts";

const service = sharedService();
const ACTION = { effect: { cents: 1200 }, target: "stripe", operation: "refund" };
const DRAFT = { id: "plan", kind: "plan", payload: {} };

async function planned(lineage = service.freshLineage()) {
  await lineage.facts.set("policy", { version: "v1", value: { max: 1 } });
  const reads = lineage.track();
  await reads.fact("policy");
  return { lineage, artifact: await reads.publish(DRAFT) };
}

async function throughProxy(options = {}) {
  const { lineage: direct, artifact } = await planned();
  const proxy = await faultyProxy(service.url);
  const stillholds = new Stillholds({
    url: proxy.url,
    key: ADMIN_KEY,
    baseDelayMs: 1,
    timeoutMs: 60_000,
    ...options,
  });
  return { proxy, stillholds, direct, artifact, lineage: stillholds.lineage(direct.name) };
}

describe("tracked reads", () => {
  test("pin what was read and earn observed, and a denial is a value", async () => {
    const { lineage, artifact } = await planned();
    expect(artifact.completeness).toBe("observed");
    expect(await lineage.gate({ artifact, ...ACTION, assurance: "observed" })).toMatchObject({
      allowed: true,
      assurance: "observed",
    });
    await lineage.facts.set("policy", { version: "v2", value: { max: 0 } });
    expect(await lineage.gate({ artifact, ...ACTION })).toMatchObject({
      allowed: false,
      code: "artifact_stale",
      changed: [{ key: "policy", version: "v2" }],
    });
    expect(await lineage.leases.acquire({ artifact, ...ACTION })).toMatchObject({
      allowed: false,
      code: "artifact_stale",
    });
  });

  test("work that read a fact before and after a change is born stale", async () => {
    const { lineage } = await planned();
    const reads = lineage.track();
    await reads.fact("policy");
    await lineage.facts.set("policy", { value: "new" });
    await reads.fact("policy");
    expect((await reads.publish(DRAFT)).status).toBe("stale");
  });

  test("a slow reader does not write its old value over a newer one", async () => {
    const lineage = service.freshLineage();
    let world = "old";
    const seen = [];
    const value = await lineage.track().observe("order", async () => {
      const read = world;
      seen.push(read);
      world = "new";
      await lineage.facts.set("order", { value: world });
      return { value: read };
    });
    expect([seen, value]).toEqual([["old", "new"], "new"]);
    expect(await lineage.facts.get("order")).toMatchObject({ value: "new", generation: 1 });
  });

  test("dependencies added by hand give declared, and an unawaited read stops publishing", async () => {
    const { lineage } = await planned();
    const reads = lineage.track();
    const pending = reads.fact("policy");
    await expect(reads.publish(DRAFT)).rejects.toThrow("still under way");
    await pending;
    expect(
      (await reads.publish({ ...DRAFT, dependencies: [{ key: "policy", generation: 1 }] }))
        .completeness,
    ).toBe("declared");
  });

  test.each([-3_600_000, 3_600_000])(
    "a client whose clock is off by %i ms still clears suspicion and gives evidence",
    async (offsetMs) => {
      const { lineage: direct, artifact } = await planned();
      await direct.facts.suspect("policy", "could not reach it");
      await direct.configure({ maxEvidenceAgeMs: 300_000 });
      const { key } = await service.stillholds.keys.create({
        name: "reader",
        scopes: ["observe", "gate", "authority:db"],
      });
      const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + offsetMs);
      onTestFinished(() => clock.mockRestore());
      const lineage = new Stillholds({ url: service.url, key }).lineage(direct.name);
      const { observation } = await lineage.facts.refresh("policy", () => ({
        version: "v1",
        value: { max: 1 },
        digestOnly: true,
      }));
      expect(observation.status).toBe("current");
      const { lease } = await lineage.leases.acquire({
        artifact,
        ...ACTION,
        assurance: "revalidated",
      });
      const evidence = lineage.leases.evidence(lease, "db");
      expect((await lineage.leases.gate(lease, { effect: ACTION.effect, evidence })).allowed).toBe(
        true,
      );
    },
  );
});

describe("retries", () => {
  test("a lost allow is asked for again, and consumes once", async () => {
    const { proxy, lineage, artifact } = await throughProxy();
    proxy.faults.push("lose-answer");
    expect(await lineage.gate({ artifact, ...ACTION, onceKey: "a" })).toMatchObject({
      allowed: true,
      replayed: true,
    });
    proxy.faults.push("lose-answer");
    const { lease } = await lineage.leases.acquire({ artifact, ...ACTION });
    proxy.faults.push("lose-answer", { status: 502, body: "<html>" });
    expect(await lineage.leases.gate(lease, { effect: ACTION.effect })).toMatchObject({
      allowed: true,
      replayed: true,
    });
    expect((await lineage.leases.gate(lease, { effect: ACTION.effect })).code).toBe(
      "lease_consumed",
    );
    const leases = [];
    for await (const each of lineage.leases.list()) leases.push(each.state);
    expect(leases).toEqual(["consumed", "consumed"]);
  });

  test("a lost publish makes one revision, under a key of any text", async () => {
    const { proxy, lineage } = await throughProxy();
    for (const [index, idempotencyKey] of [undefined, "größe 😀\r\n"].entries()) {
      proxy.faults.push("lose-answer");
      expect(
        (await lineage.artifacts.publish({ ...DRAFT, dependencies: [] }, { idempotencyKey }))
          .revision,
      ).toBe(index + 2);
    }
  });

  test("creating a key is not retried, and neither is a refusal", async () => {
    const { proxy, stillholds, lineage } = await throughProxy();
    proxy.faults.push("lose-answer");
    await expect(stillholds.keys.create({ name: "once", scopes: ["read"] })).rejects.toMatchObject({
      code: "unreachable",
    });
    await expect(lineage.facts.get("missing")).rejects.toMatchObject({
      code: "fact_not_found",
      status: 404,
    });
    expect(proxy.requests).toHaveLength(2);
  });

  test("they end, with the last error", async () => {
    const { proxy, lineage, artifact } = await throughProxy({ timeoutMs: 50, retries: 2 });
    proxy.faults.push("hang", "hang", "hang");
    const failure = await lineage.gate({ artifact, ...ACTION }).catch((error) => error);
    expect(failure).toBeInstanceOf(StillholdsError);
    expect(failure.code).toBe("timeout");
  });

  test("a caller's signal ends a call and its retries", async () => {
    const { proxy, lineage } = await throughProxy();
    const controller = new AbortController();
    proxy.faults.push("hang");
    const pending = lineage.status({ signal: controller.signal }).catch((error) => error.message);
    await expect.poll(() => proxy.requests).toHaveLength(1);
    controller.abort(new Error("mine"));
    expect([await pending, proxy.requests.length]).toEqual(["mine", 1]);
  });
});

test.each([
  { status: 200, body: "<html>Sign in</html>" },
  { status: 200, body: '{"ok":true}' },
  { status: 200, body: '{"allowed":"yes","decisionId":"d"}' },
  { status: 409, body: '{"allowed":true,"decisionId":"d"}' },
  { status: 307, headers: { location: "/elsewhere" } },
])("an answer such as $status $body is never taken for an allow", async (answer) => {
  const { proxy, lineage, artifact } = await throughProxy();
  proxy.faults.push(answer);
  await expect(lineage.gate({ artifact, ...ACTION })).rejects.toMatchObject({ code: "bad_answer" });
  expect(proxy.requests).toHaveLength(1);
});

test("what would not arrive as it is, is refused before it is sent", async () => {
  const { proxy, lineage, artifact } = await throughProxy();
  await expect(
    lineage.gate({ artifact, ...ACTION, effect: { cents: Number.NaN } }),
  ).rejects.toThrow("effect.cents: NaN is not a JSON number");
  await expect(lineage.facts.get("..")).rejects.toMatchObject({ code: "invalid_request" });
  expect(proxy.requests).toEqual([]);
});

test("lists go through every page, and recovery is waited for", async () => {
  const lineage = service.freshLineage();
  await lineage.facts.set("policy", { value: 1 });
  await lineage.configure({ maxInvalidations: 10 });
  for (const half of ["a", "b"]) {
    await lineage.batch({
      artifacts: Array.from({ length: 600 }, (_, index) => ({
        ...DRAFT,
        id: `${half}/${index}`,
        dependencies: [{ key: "policy", generation: 1 }],
      })),
    });
  }
  expect((await lineage.facts.revoke("policy")).faulted).toBe(true);
  expect(await lineage.recover()).toMatchObject({ done: true, faulted: false });
  let stale = 0;
  for await (const { status } of lineage.artifacts.list()) stale += Number(status === "stale");
  expect([stale, (await lineage.reconciliation()).items.length]).toEqual([1200, 1200]);
});
