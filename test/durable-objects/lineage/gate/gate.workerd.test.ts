import { describe, expect, test } from "vitest";
import {
  advanceClock,
  EFFECT,
  newKey,
  newLineage,
  ok,
  verdict,
  withPlan,
} from "#test/support/workerd/api.ts";

const HOUR_MS = 3_600_000;

async function overflow(lineage) {
  await ok(lineage.put("/settings", { maxInvalidations: 1 }));
  await lineage.observe("wide", "v1");
  for (const id of ["w1", "w2"]) await lineage.publish(id, ["wide"]);
  expect((await lineage.observe("wide", "v2")).faulted).toBe(true);
}

const evidenceFor = (lease, more = {}) => ({
  authority: "git",
  observedAt: new Date(Date.now()).toISOString(),
  leaseId: lease.id,
  closureDigest: lease.closureDigest,
  effectDigest: lease.effectDigest,
  target: lease.target,
  operation: lease.operation,
  ...more,
});

/** Each reason to deny, first to last, with a way to bring it about and whether the lease dies of it. */
const REASONS = [
  [
    "effect_mismatch",
    false,
    ({ call }) => Object.assign(call, { effect: { deploy: "something else" } }),
  ],
  ["lease_consumed", true, ({ consume, lease }) => consume(lease)],
  ["effect_already_used", true, ({ consume, sibling }) => consume(sibling)],
  ["lease_revoked", true, ({ lineage, lease }) => ok(lineage.post(`/leases/${lease.id}/revoke`))],
  ["lineage_faulted", true, ({ lineage }) => overflow(lineage)],
  ["lease_stale", true, ({ lineage }) => lineage.observe("policy", "v2")],
  ["lease_expired", true, () => advanceClock(HOUR_MS)],
  [
    "dependency_unverified",
    false,
    ({ lineage }) => lineage.observe("price", undefined, { status: "suspect" }),
  ],
  ["evidence_required", false, ({ call }) => Object.assign(call, { evidence: undefined })],
  [
    "evidence_invalid",
    false,
    ({ call, lease }) =>
      call.evidence && Object.assign(call, { evidence: evidenceFor(lease, { target: "staging" }) }),
  ],
];

describe("the order of denials", () => {
  test.each(REASONS.map(([code, dies], index) => ({ code, dies, index })))(
    "$code comes before every later reason, and kills the lease: $dies",
    async ({ code, dies, index }) => {
      const lineage = newLineage();
      const key = await newKey(["gate", "authority:git"]);
      for (const fact of ["policy", "price"]) await lineage.observe(fact, "v1");
      await ok(lineage.put("/settings", { maxEvidenceAgeMs: 300_000 }));
      const plan = await lineage.publish("plan", ["policy", "price"], { completeness: "observed" });
      const terms = { assurance: "revalidated", onceKey: "once", ttlMs: HOUR_MS };
      const [lease, sibling] = [await lineage.lease(plan, terms), await lineage.lease(plan, terms)];
      const honestly = (which) => lineage.gate(which, { evidence: evidenceFor(which) }, { key });
      const scene = {
        lineage,
        lease,
        sibling,
        call: { evidence: evidenceFor(lease) },
        consume: (which) => ok(honestly(which)),
      };

      // A consumed lease holds the onceKey and cannot be revoked, so it is staged only for its own turn.
      const impossible =
        { effect_mismatch: [1, 2, 3, 4, 5, 6], lease_consumed: [2, 3], effect_already_used: [3] }[
          code
        ] ?? [];
      for (const [later, [, , cause]] of REASONS.entries())
        if (later >= index && !impossible.includes(later)) await cause(scene);

      const { status, body } = await lineage.gate(lease, scene.call, { key });
      expect([status, body.allowed, body.code]).toEqual([409, false, code]);
      expect(body).toMatchObject({
        decisionId: expect.stringMatching(/^dec_/),
        next: expect.stringMatching(/\.$/),
      });
      expect(
        (await lineage.history()).findLast((event) => event.type === "gate.denied").data,
      ).toMatchObject({ code, decisionId: body.decisionId });

      await ok(lineage.post("/recover"));
      await lineage.observe("price", "v1");
      await lineage.abort();
      expect(await verdict(honestly(lease))).toBe(dies ? code : "allowed");
    },
  );

  test("effect_mismatch is said even of a lease that is dead", async () => {
    const { lineage, plan } = await withPlan();
    const lease = await lineage.lease(plan);
    await ok(lineage.gate(lease));
    expect(await verdict(lineage.gate(lease, { effect: null }))).toBe("effect_mismatch");
  });

  test("a dead lease keeps its code an hour past its expiry, whatever happens after", async () => {
    const { lineage, plan } = await withPlan();
    const lease = await lineage.lease(plan, { ttlMs: 1000 });
    advanceClock(1000);
    expect(await verdict(lineage.gate(lease))).toBe("lease_expired");
    await lineage.observe("policy", "v2");
    advanceClock(HOUR_MS - 300_000);
    expect(await verdict(lineage.gate(lease))).toBe("lease_expired");
    expect((await ok(lineage.get(`/leases/${lease.id}`))).lease).toMatchObject({
      state: "dead",
      code: "lease_expired",
    });
  });

  test.each(["/leases", "/gate"])("POST %s denies in its own order", async (route) => {
    const lineage = newLineage();
    for (const fact of ["policy", "price"]) await lineage.observe(fact, "v1");
    const plan = await lineage.publish("plan", ["policy", "price"], { effects: [EFFECT] });
    const terms = { onceKey: "once" };
    const steps = [
      ["effect_already_used", () => ok(lineage.gateOnce(plan, terms))],
      ["effect_not_authorized", () => Object.assign(terms, { target: "staging" })],
      ["completeness_insufficient", () => Object.assign(terms, { assurance: "observed" })],
      ["dependency_unverified", () => lineage.observe("price", undefined, { status: "suspect" })],
      ["artifact_retired", () => ok(lineage.post("/artifacts/plan/1/retire"))],
      ["artifact_stale", () => lineage.observe("policy", "v2")],
      ["lineage_faulted", () => overflow(lineage)],
    ];
    for (const [code, cause] of steps) {
      await cause();
      const { status, body } = await lineage.post(route, lineage.terms(plan, terms));
      expect([status, body.allowed, body.code]).toEqual([409, false, code]);
    }
  });
});

describe("a lease", () => {
  test("lasts 30 s by default and an hour at most", async () => {
    const { lineage, plan } = await withPlan();
    const { issuedAt, expiresAt } = await lineage.lease(plan);
    expect(Date.parse(expiresAt) - Date.parse(issuedAt)).toBe(30_000);
    expect(
      await verdict(lineage.post("/leases", lineage.terms(plan, { ttlMs: HOUR_MS + 1 }))),
    ).toBe("invalid_request");
  });

  test("binds the effect, not its spelling, and never stores it", async () => {
    const effect = { amount: 1200, card: "marker-4242" };
    const { lineage, plan } = await withPlan({ effects: [{ ...EFFECT, effect }] });
    const lease = await lineage.lease(plan, { effect });
    expect(
      await verdict(
        lineage.post(
          `/leases/${lease.id}/gate`,
          '{"effect": {"card":"marker-4242", "amount":1.2e3}}',
        ),
      ),
    ).toBe("allowed");
    const tables = await lineage.sql(
      "select name from sqlite_master where type = 'table' and name not like '\\_%' escape '\\'",
    );
    const stored = JSON.stringify([
      await lineage.history(),
      ...(await Promise.all(tables.map(({ name }) => lineage.sql(`select * from ${name}`)))),
    ]);
    expect(stored).toContain(lease.effectDigest);
    expect(stored).not.toContain("marker-4242");
  });

  test("is never given on unknown completeness, or on an empty list of effects", async () => {
    const { lineage, plan } = await withPlan({ completeness: "unknown" });
    expect(await verdict(lineage.gateOnce(plan))).toBe("completeness_insufficient");
    expect(
      await verdict(lineage.gateOnce(await lineage.publish("idle", [], { effects: [] }))),
    ).toBe("effect_not_authorized");
  });

  test("is acquired once under Idempotency-Key", async () => {
    const { lineage, plan } = await withPlan();
    const acquire = (more) =>
      lineage.post("/leases", lineage.terms(plan, more), { headers: { "idempotency-key": "k" } });
    const { lease } = await ok(acquire());
    await ok(lineage.gate(lease));
    expect((await ok(acquire())).lease).toMatchObject({ id: lease.id, state: "consumed" });
    expect(await verdict(acquire({ onceKey: "other" }))).toBe("idempotency_conflict");
    expect((await ok(lineage.get("/leases"))).leases).toHaveLength(1);
  });

  test("is not consumed by validating, and is no good in another lineage", async () => {
    const [{ lineage, plan }, other] = [await withPlan(), await withPlan()];
    const lease = await lineage.lease(plan, { onceKey: "once" });
    await other.lineage.lease(other.plan);
    for (let round = 0; round < 2; round++)
      expect(await verdict(lineage.post(`/leases/${lease.id}/validate`))).toBe("allowed");
    expect(await verdict(other.lineage.gate(lease))).toBe("lease_not_found");
    expect(await verdict(lineage.gate(lease))).toBe("allowed");
    expect(await verdict(lineage.post(`/leases/${lease.id}/validate`))).toBe("lease_consumed");
    expect(await verdict(lineage.post(`/leases/${lease.id}/revoke`))).toBe("lease_consumed");
  });

  test("names the key and keeps the reference in history", async () => {
    const { lineage, plan } = await withPlan();
    const key = await newKey(["gate"], { name: "deploy-bot" });
    const { decisionId } = await ok(lineage.gateOnce(plan, { reference: "ticket-7" }, { key }));
    expect((await lineage.history()).at(-1)).toMatchObject({
      type: "gate.allowed",
      actor: { name: "deploy-bot" },
      data: {
        decisionId,
        reference: "ticket-7",
        closureDigest: plan.closureDigest,
        artifact: { id: "plan", revision: 1 },
      },
    });
  });
});

describe("reads", () => {
  test("one that differs from a pin anywhere in the closure kills the lease, and rewrites no fact", async () => {
    const { lineage, plan } = await withPlan();
    const child = await lineage.publish("child", [plan]);
    const lease = await lineage.lease(child);
    const reads = [{ key: "policy", version: "v2" }];
    const denial = {
      code: "lease_stale",
      changed: [{ key: "policy", pinnedVersion: "v1", version: "v2" }],
    };
    expect((await lineage.gate(lease, { reads })).body).toMatchObject(denial);
    expect((await lineage.gateOnce(child, { reads })).body).toMatchObject(denial);
    expect(await verdict(lineage.gate(lease))).toBe("lease_stale");
    expect(
      await verdict(lineage.gateOnce(child, { reads: [{ key: "policy", version: "v1" }] })),
    ).toBe("allowed");
  });

  test("one that names no fact of the closure is bad input, and leaves the lease", async () => {
    const { lineage } = await withPlan();
    await lineage.observe("hint", "v1");
    const lease = await lineage.lease(
      await lineage.publish("other", ["policy", { ...lineage.pin("hint"), required: false }]),
    );
    for (const read of [
      { key: "polcy" },
      { key: "hint" },
      { source: "elsewhere", key: "policy" },
    ]) {
      const { status, body } = await lineage.gate(lease, { reads: [{ ...read, version: "v1" }] });
      expect([status, body.code]).toEqual([422, "read_outside_closure"]);
    }
    expect(await verdict(lineage.gate(lease))).toBe("allowed");
  });
});

describe.each(["a lease's gate", "the one-call gate"])("replay at %s", (route) => {
  async function allowedOnce() {
    const { lineage, plan } = await withPlan();
    const lease = route === "a lease's gate" && (await lineage.lease(plan, { onceKey: "once" }));
    const call = (callId, options) =>
      lease
        ? lineage.gate(lease, { callId }, options)
        : lineage.gateOnce(plan, { onceKey: "once", callId }, options);
    return {
      lineage,
      call,
      first: await ok(call("mine")),
      refusal: lease ? "lease_consumed" : "effect_already_used",
    };
  }

  test("the same callId gets the same allow, and nobody else does", async () => {
    const { lineage, call, first, refusal } = await allowedOnce();
    await lineage.abort();
    expect(first).not.toHaveProperty("replayed");
    expect(await ok(call("mine"))).toEqual({ ...first, replayed: true });
    expect(await verdict(call("theirs"))).toBe(refusal);
    expect(await verdict(call(undefined))).toBe(refusal);
    expect(await verdict(call("mine", { key: await newKey(["gate"]) }))).toBe(refusal);
  });

  test.each([
    ["lease_stale", (lineage) => lineage.observe("policy", "v2")],
    ["lease_expired", () => advanceClock(30_000)],
    [
      "dependency_unverified",
      (lineage) => lineage.observe("policy", undefined, { status: "suspect" }),
    ],
    ["lineage_faulted", overflow],
    [
      "lease_consumed",
      (lineage, { leaseId }) =>
        ok(lineage.post(`/leases/${leaseId}/outcome`, { outcome: "failed_no_effect" })),
    ],
  ])("it is denied with %s if that has come about", async (code, cause) => {
    const { lineage, call, first } = await allowedOnce();
    await cause(lineage, first);
    expect(await verdict(call("mine"))).toBe(code);
  });
});

test("the one-call gate allows once under an Idempotency-Key", async () => {
  const { lineage, plan } = await withPlan();
  const call = () =>
    verdict(lineage.gateOnce(plan, {}, { headers: { "idempotency-key": "job-1" } }));
  expect([await call(), await call()]).toEqual(["allowed", "lease_consumed"]);
});

describe("outcomes", () => {
  test.each([
    ["done", "effect_already_used"],
    ["unknown", "effect_already_used"],
    ["failed_no_effect", "allowed"],
  ])("after %s, the onceKey on a replanned revision is %s", async (outcome, expected) => {
    const { lineage, plan } = await withPlan();
    const { leaseId } = await ok(lineage.gateOnce(plan, { onceKey: "refund:42" }));
    const report = () => ok(lineage.post(`/leases/${leaseId}/outcome`, { outcome }));
    expect((await report()).lease.outcome).toBe(outcome);
    const replanned = await lineage.publish("plan", ["policy"], { payload: "again" });
    expect(await verdict(lineage.gateOnce(replanned, { onceKey: "refund:42" }))).toBe(expected);
    await report();
    expect(await verdict(lineage.gateOnce(replanned, { onceKey: "refund:42" }))).toBe(
      "effect_already_used",
    );
  });

  test("only unknown can be revised, and only by the key that was allowed", async () => {
    const { lineage, plan } = await withPlan();
    const [key, otherKey] = [await newKey(["gate"]), await newKey(["gate"])];
    const lease = await lineage.lease(plan);
    const report = (outcome, as = key) =>
      lineage.post(`/leases/${lease.id}/outcome`, { outcome }, { key: as });
    expect(await verdict(report("done"))).toBe("outcome_conflict");
    await ok(lineage.gate(lease, {}, { key }));
    expect(await verdict(report("failed_no_effect", otherKey))).toBe("forbidden");
    await ok(report("unknown"));
    await ok(report("done"));
    expect(await verdict(report("failed_no_effect"))).toBe("outcome_conflict");
  });
});

test("revalidated evidence must be fresh, bound to the lease, and from its authority", async () => {
  const { lineage, plan } = await withPlan({ completeness: "observed" });
  const key = await newKey(["gate", "authority:git", "authority:billing"]);
  await ok(lineage.put("/settings", { maxEvidenceAgeMs: 120_000 }));
  const terms = { assurance: "revalidated", authority: "git", ttlMs: HOUR_MS };
  const [lease, sibling] = [await lineage.lease(plan, terms), await lineage.lease(plan, terms)];
  const at = (offsetMs) => ({
    observedAt: new Date(Date.parse(lease.issuedAt) + offsetMs).toISOString(),
  });
  const flawOf = async (more, options = { key }) => {
    const { body } = await lineage.gate(lease, { evidence: evidenceFor(lease, more) }, options);
    expect(body.code).toBe("evidence_invalid");
    return body.detail;
  };
  expect(await flawOf({}, {})).toContain("lacks the scope authority:git");
  expect(await flawOf({ authority: "billing" })).toContain("from git only");
  expect(await flawOf({ leaseId: sibling.id })).toContain("another lease");
  for (const name of ["closureDigest", "effectDigest", "target", "operation"]) {
    expect(await flawOf({ [name]: `sha256:${"0".repeat(64)}` })).toContain(name);
  }
  expect(await flawOf(at(-1))).toContain("before the lease");
  expect(await flawOf(at(600_000))).toContain("future");
  advanceClock(120_002);
  expect(await flawOf(at(1))).toContain("older than 120000 ms");
  expect(await ok(lineage.gate(lease, { evidence: evidenceFor(lease) }, { key }))).toMatchObject({
    assurance: "revalidated",
  });
});
