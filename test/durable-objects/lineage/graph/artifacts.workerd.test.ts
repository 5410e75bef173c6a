import { describe, expect, test } from "vitest";
import {
  advanceClock,
  EFFECT,
  newLineage,
  ok,
  verdict,
  withPlan,
} from "#test/support/workerd/api.ts";

const ref = ({ id, revision }) => ({ id, revision });

describe("publishing", () => {
  test("an outdated pin gives a revision born stale, which supersedes nothing", async () => {
    const { lineage } = await withPlan();
    await lineage.observe("policy", "v2");
    const current = await lineage.publish("plan", ["policy"], { payload: "current" });
    const late = await lineage.publish("plan", [{ key: "policy", generation: 1 }], {
      payload: "late",
    });
    expect(late).toMatchObject({
      revision: 3,
      status: "stale",
      cause: { key: "policy", pinnedVersion: "v1", version: "v2" },
    });
    expect(await lineage.statusOf(current)).toBe("fresh");
    expect((await lineage.publish("child", [late])).status).toBe("stale");
  });

  test.each([
    ["payload", { payload: "other" }, "stale"],
    ["effects", { effects: [EFFECT] }, "stale"],
    ["kind alone", { kind: "memo" }, "fresh"],
  ])(
    "a new revision with another %s leaves the older ones and their dependants %3$s",
    async (_, difference, status) => {
      const { lineage, plan } = await withPlan();
      const twin = await lineage.publish("plan", ["policy"]);
      const child = await lineage.publish("child", [plan]);
      const newest = await lineage.publish("plan", ["policy"], difference);
      expect(await Promise.all([plan, twin, child, newest].map(lineage.statusOf))).toEqual([
        status,
        status,
        status,
        "fresh",
      ]);
      expect((await lineage.read(child)).changed).toEqual(
        status === "stale"
          ? [{ reason: "superseded", artifact: "plan", supersededBy: 3 }]
          : undefined,
      );
    },
  );

  test("it is idempotent under Idempotency-Key, also after a change", async () => {
    const { lineage } = await withPlan();
    const send = (draft) =>
      lineage.post("/artifacts", draft, { headers: { "idempotency-key": "once" } });
    const draft = lineage.draft("report", ["policy"], { expectedRevision: 0 });
    expect((await ok(send(draft))).artifact).toMatchObject({ revision: 1, status: "fresh" });
    await lineage.observe("policy", "v2");
    expect((await ok(send(draft))).artifact).toMatchObject({ revision: 1, status: "stale" });
    expect(await verdict(send({ ...draft, payload: "other" }))).toBe("idempotency_conflict");
  });

  test("what cannot be published is refused, and stores nothing", async () => {
    const { lineage, plan } = await withPlan();
    const review = await lineage.publish("review", [plan]);
    await lineage.observe("other", "v1");
    await lineage.observe("other", "v2");
    const before = await lineage.history();
    for (const [draft, code] of [
      [lineage.draft("plan", [], { expectedRevision: 0 }), "revision_conflict"],
      [lineage.draft("plan", [plan]), "invalid_dependency"],
      [lineage.draft("plan", [review], { payload: "answers the review" }), "invalid_dependency"],
      [lineage.draft("x", ["other", { key: "other", generation: 1 }]), "invalid_dependency"],
      [lineage.draft("x", [{ key: "policy", generation: 2 }]), "dependency_not_found"],
      [lineage.draft("x", [{ key: "missing", generation: 1 }]), "dependency_not_found"],
      [lineage.draft("x", [{ artifact: "plan", revision: 2 }]), "dependency_not_found"],
      [lineage.draft("x", [{ key: "policy", generation: 0 }]), "invalid_request"],
      [lineage.draft("x", [], { expiresAt: "2020-01-01T00:00:00Z" }), "invalid_request"],
    ]) {
      expect(await verdict(lineage.post("/artifacts", draft)), JSON.stringify(draft)).toBe(code);
    }
    expect(await lineage.history()).toEqual(before);
    expect(await lineage.statusOf(review)).toBe("fresh");
  });

  test("optional edges are shown and affect nothing", async () => {
    const { lineage, plan } = await withPlan({ completeness: "unknown" });
    const optional = ["policy", plan].map((on) => ({ ...lineage.pin(on), required: false }));
    const note = await lineage.publish("note", optional, { completeness: "observed" });
    expect((await lineage.observe("policy", "v2")).staleCount).toBe(1);
    expect(await lineage.read(note)).toMatchObject({
      status: "fresh",
      completeness: "observed",
      dependencies: [
        { key: "policy", version: "v1", required: false, status: "stale" },
        { artifact: "plan", required: false, status: "stale" },
      ],
    });
    expect(await verdict(lineage.gateOnce(note))).toBe("allowed");
  });

  test("a dependency given twice is required if either says so", async () => {
    const { lineage } = await withPlan();
    const note = await lineage.publish("note", [
      "policy",
      { ...lineage.pin("policy"), required: false },
    ]);
    await lineage.observe("policy", "v2");
    expect(await lineage.statusOf(note)).toBe("stale");
  });

  test("completeness is the least over required parents", async () => {
    const { lineage, plan } = await withPlan();
    const child = await lineage.publish("child", [plan], { completeness: "observed" });
    const vague = await lineage.publish("vague", [], { completeness: "unknown" });
    expect(
      [plan, child, await lineage.publish("both", [child, vague])].map((each) => each.completeness),
    ).toEqual(["declared", "declared", "unknown"]);
  });

  test("the closure digest follows a fact that only an ancestor pins", async () => {
    const { lineage, plan } = await withPlan();
    const first = await lineage.publish("child", [plan]);
    const [published] = (await lineage.history()).slice(-1);
    expect(published.data.dependencies).toEqual([
      { artifact: "plan", revision: 1, required: true, closureDigest: plan.closureDigest },
    ]);
    await lineage.observe("policy", "v2");
    const second = await lineage.publish("child", [await lineage.publish("plan", ["policy"])]);
    expect(second.closureDigest).not.toBe(first.closureDigest);
  });
});

describe("a batch", () => {
  const observations = [
    { key: "a", version: "1", value: 1 },
    { key: "a", version: "2", value: 2, expectedGeneration: 1 },
  ];
  const artifacts = [
    { id: "x", kind: "k", payload: null, dependencies: [{ key: "a", generation: 2 }] },
    { id: "y", kind: "k", payload: null, dependencies: [{ artifact: "x", revision: 1 }] },
  ];

  test("runs in order, and once under its Idempotency-Key", async () => {
    const lineage = newLineage();
    const send = () =>
      ok(
        lineage.post(
          "/batch",
          { observations, artifacts },
          { headers: { "idempotency-key": "b" } },
        ),
      );
    const answer = await send();
    expect(answer.observations.map((each) => each.generation)).toEqual([1, 2]);
    expect(answer.artifacts).toMatchObject([
      { id: "x", status: "fresh" },
      { id: "y", status: "fresh" },
    ]);
    expect((await send()).artifacts).toEqual(answer.artifacts);
    expect(await lineage.history()).toHaveLength(4);
  });

  test("is all or nothing, and names the item that failed", async () => {
    const { lineage, plan } = await withPlan();
    const change = { key: "policy", version: "v2", value: 2, expectedGeneration: 1 };
    const { body } = await lineage.post("/batch", {
      observations: [...observations, change],
      artifacts: [artifacts[0], lineage.draft("z", [{ key: "missing", generation: 1 }])],
    });
    expect(body).toMatchObject({ code: "dependency_not_found", item: "artifacts.1" });
    expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
    expect((await lineage.history()).map((event) => event.seq)).toEqual([1, 2, 3]);
    expect((await ok(lineage.post("/integrity"))).ok).toBe(true);
  });
});

describe("retirement", () => {
  test("a retired revision cannot be leased or built on, and its leases end", async () => {
    const { lineage, plan } = await withPlan();
    const lease = await lineage.lease(plan);
    expect((await ok(lineage.post("/artifacts/plan/1/retire"))).artifact.retiredAt).toBeDefined();
    expect(await verdict(lineage.gate(lease))).toBe("lease_revoked");
    expect(await verdict(lineage.gateOnce(plan))).toBe("artifact_retired");
    expect(await verdict(lineage.post("/artifacts", lineage.draft("child", [plan])))).toBe(
      "artifact_retired",
    );
  });

  test("expiresAt retires it, and no lease outlasts that", async () => {
    const expiresAt = new Date(Date.now() + 600_000).toISOString();
    const { lineage, plan } = await withPlan({ expiresAt });
    const lease = await lineage.lease(plan, { ttlMs: 3_600_000 });
    expect(lease.expiresAt).toBe(expiresAt);
    advanceClock(600_000);
    expect(await verdict(lineage.gateOnce(plan))).toBe("artifact_retired");
    expect((await lineage.observe("policy", "v2")).staleCount).toBe(0);
    expect(await verdict(lineage.gate(lease))).toBe("lease_expired");
  });

  test("finished work stops counting towards the bounds, unless live work requires it", async () => {
    const lineage = newLineage();
    await lineage.observe("policy", "v1");
    await ok(lineage.put("/settings", { maxInvalidations: 2 }));
    const done = await lineage.publish("done", ["policy"]);
    const doneChild = await lineage.publish("done-child", [done]);
    const needed = await lineage.publish("needed", ["policy"]);
    const live = await lineage.publish("live", [needed]);
    for (const { id } of [done, needed, doneChild])
      await ok(lineage.post(`/artifacts/${id}/1/retire`));
    expect(await lineage.statusOf(live)).toBe("fresh");
    expect(await lineage.observe("policy", "v2")).toMatchObject({ staleCount: 2, faulted: false });
    expect(await Promise.all([live, doneChild].map(lineage.statusOf))).toEqual(["stale", "stale"]);
    expect(
      (await ok(lineage.get("/reconciliation"))).items.map((item) => item.artifact.id),
    ).toEqual(["live"]);
    expect((await ok(lineage.post("/integrity"))).ok).toBe(true);
  });
});

async function release() {
  const lineage = newLineage();
  for (const key of ["code", "policy"]) await lineage.observe(key, "v1");
  const report = await lineage.publish("report", ["code"], { action: "recompute" });
  const review = await lineage.publish("review", ["policy"], { action: "human" });
  const plan = await lineage.publish("plan", [report, review], { effects: [EFFECT] });
  const carry = (id) => lineage.post(`/artifacts/${id}/carry-forward`);
  return {
    lineage,
    report,
    review,
    plan,
    carry,
    reconcile: (query = "") => ok(lineage.get(`/reconciliation${query}`)),
  };
}

describe("reconciliation", () => {
  test("lists the latest stale revisions in order, with paths, and what can be kept", async () => {
    const { lineage, report, review, plan, reconcile } = await release();
    expect(await reconcile()).toMatchObject({ items: [], reusable: [] });
    await lineage.observe("code", "v2");
    const reason = '"code" changed from v1 to v2';
    expect(await reconcile()).toMatchObject({
      items: [
        {
          artifact: ref(report),
          action: "recompute",
          reason,
          path: [ref(report)],
          canCarryForward: false,
        },
        {
          artifact: ref(plan),
          action: "replan",
          reason,
          path: [ref(plan), ref(report)],
          cause: { key: "code" },
        },
      ],
      reusable: [ref(review)],
      next: null,
    });
    const first = await reconcile("?limit=1");
    expect(
      [...first.items, ...(await reconcile(`?after=${first.next}`)).items].map(
        (item) => item.artifact.id,
      ),
    ).toEqual(["report", "plan"]);

    const redone = await lineage.publish("report", ["code"], { payload: "new results" });
    expect(await reconcile()).toMatchObject({
      items: [{ artifact: ref(plan) }],
      reusable: [ref(redone), ref(review)],
    });
  });
});

describe("carry forward", () => {
  test("a parent redone with the same payload lets the plan through without replanning", async () => {
    const { lineage, plan, carry, reconcile } = await release();
    expect(await verdict(carry("plan"))).toBe("cannot_carry_forward");
    await lineage.observe("code", "v2");
    expect((await carry("plan")).body.detail).toContain('"report" has no fresh revision');
    await lineage.publish("report", ["code"]);
    expect((await reconcile()).items).toMatchObject([
      { artifact: ref(plan), canCarryForward: true },
    ]);

    const { artifact } = await ok(carry("plan"));
    expect(artifact).toMatchObject({
      revision: 2,
      status: "fresh",
      payloadDigest: plan.payloadDigest,
      effectDigests: plan.effectDigests,
    });
    expect(await lineage.statusOf(plan)).toBe("stale");
    expect(await verdict(lineage.gateOnce(artifact))).toBe("allowed");
    await lineage.observe("code", "v3");
    expect(await lineage.statusOf(artifact)).toBe("stale");
  });

  test("it needs the pinned content, current and verified", async () => {
    const { lineage, carry } = await release();
    await lineage.observe("code", "v2");
    expect((await carry("report")).body.detail).toContain('"code" has other content');
    await lineage.publish("report", ["code"], { payload: "one test fails" });
    expect((await carry("plan")).body.detail).toContain('"report" has other content');

    await lineage.observe("policy", "v2", { value: "v1", status: "suspect" });
    expect((await carry("review")).body.detail).toContain('"policy" is not current');
    await lineage.observe("policy", "v2", { value: "v1" });
    expect((await ok(carry("review"))).artifact.status).toBe("fresh");
  });

  test("claims are never carried forward", async () => {
    const { lineage } = await withPlan({ kind: "claim" });
    await lineage.observe("policy", "v2", { value: "v1" });
    expect((await lineage.post("/artifacts/plan/carry-forward")).body.detail).toContain(
      "claims are never",
    );
  });
});

test("artifacts and the graph are read by pages", async () => {
  const { lineage } = await release();
  const odd = await lineage.publish("plans/2026 Q1?#%2F", ["code"], { kind: "memo" });
  await lineage.publish("report", ["code"]);
  const all = async (path, field) => {
    const items = [];
    for (let after = 0; after !== null; ) {
      const page = await ok(lineage.get(`${path}limit=2&after=${after}`));
      items.push(...page[field]);
      after = page.next;
    }
    return items.map(({ id, revision }) => `${id}@${revision}`);
  };
  expect(await all("/artifacts?", "artifacts")).toEqual([
    "review@1",
    "plan@1",
    `${odd.id}@1`,
    "report@2",
  ]);
  expect(await all("/artifacts?id=report&", "artifacts")).toEqual(["report@1", "report@2"]);
  expect(await all("/artifacts?kind=memo&", "artifacts")).toEqual([`${odd.id}@1`]);
  expect(await all("/graph?", "artifacts")).toEqual([
    "report@1",
    "review@1",
    "plan@1",
    `${odd.id}@1`,
    "report@2",
  ]);
  expect(await lineage.read({ id: odd.id, revision: "latest" })).toMatchObject({
    revision: 1,
    payload: { id: odd.id },
  });
  expect(await verdict(lineage.get("/artifacts/plan/2"))).toBe("artifact_not_found");
});
