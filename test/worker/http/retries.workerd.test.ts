// One Idempotency-Key makes a write safe to send again.
import { describe, expect, test } from "vitest";
import {
  advanceClock,
  api,
  newKey,
  newLineage,
  ok,
  verdict,
  withPlan,
} from "#test/support/workerd/api.ts";
import { withAgent } from "#test/support/workerd/approvals.ts";

const under = (header, more) => ({ ...more, headers: { "idempotency-key": header } });
const unique = () => `test-${crypto.randomUUID()}`;

describe.each([
  ["k1", '"k1"'],
  ['"k1"', "k1"],
  ['a "b" \\', '"a \\"b\\" \\\\"'],
])("%s and then %s are one request", (first, second) => {
  test("to publish, to lease and to gate in one call", async () => {
    const { lineage, plan } = await withPlan();
    const twice = async (path, body) => [
      await ok(lineage.post(path, body, under(first))),
      await ok(lineage.post(path, body, under(second))),
    ];
    const published = await twice("/artifacts", lineage.draft("other"));
    expect(published.map(({ artifact }) => artifact.revision)).toEqual([1, 1]);
    const [{ lease }, again] = await twice("/leases", lineage.terms(plan));
    expect(again.lease.id).toBe(lease.id);
    expect(await verdict(lineage.post("/artifacts", lineage.draft("third"), under(second)))).toBe(
      "idempotency_conflict",
    );

    const other = await withPlan();
    await ok(other.lineage.gateOnce(other.plan, {}, under(first)));
    expect(await verdict(other.lineage.gateOnce(other.plan, {}, under(second)))).toBe(
      "lease_consumed",
    );
    await ok(api("DELETE", other.lineage.base));
    const anew = await other.lineage.publish("plan");
    expect(await verdict(other.lineage.gateOnce(anew, {}, under(second)))).toBe("lease_consumed");
  });
});

test("a bare key is allowed once by the one-call gate, which says how to retry", async () => {
  const { lineage, plan } = await withPlan();
  const gate = (body) => lineage.gateOnce(plan, body, under("job-1"));
  await ok(gate({}));
  const advice = expect.stringContaining("in double quotes");
  expect((await gate({})).body).toMatchObject({ code: "lease_consumed", next: advice });
  expect((await gate({ callId: "other" })).body.next).not.toEqual(advice);
});

describe.each(["lease", "one-call"])("a lost allow of the %s gate", (kind) => {
  async function allowed() {
    const { lineage, plan } = await withPlan();
    const lease = kind === "lease" && (await lineage.lease(plan, { onceKey: "once" }));
    const gate = (options = under('"k1"')) =>
      lease
        ? lineage.gate(lease, {}, options)
        : lineage.gateOnce(plan, { onceKey: "once" }, options);
    return { lineage, gate, first: await ok(gate()) };
  }

  test("is given again to the same request, and to no other", async () => {
    const { gate, first } = await allowed();
    expect(await ok(gate())).toEqual({ ...first, replayed: true });
    const key = await newKey(["gate"]);
    for (const options of [under('"k2"'), {}, under('"k1"', { key })])
      expect((await gate(options)).body).toMatchObject({
        allowed: false,
        usedBy: first.decisionId,
      });
  });

  test.each([
    ["a change", "lease_stale", (lineage) => lineage.observe("policy", "v2")],
    [
      "its outcome",
      "lease_consumed",
      (lineage, id) => lineage.post(`/leases/${id}/outcome`, { outcome: "done" }),
    ],
    ["its lease's end", "lease_expired", () => advanceClock(31_000)],
  ])("is not given again after %s", async (_, code, happen) => {
    const { lineage, gate, first } = await allowed();
    await happen(lineage, first.leaseId);
    expect(await verdict(gate())).toBe(code);
  });
});

test.each(["lineage", "source"])("a late retry puts no old value back in a %s", async (kind) => {
  const base = `/v1/${kind}s/${unique()}`;
  if (kind === "source") await ok(api("PUT", base, { kind: "push" }));
  const observe = (value, header) =>
    api("POST", `${base}/observations`, { key: "order", value, overwrite: true }, under(header));
  await ok(observe("old", "k1"));
  const { observation } = await ok(observe("new", "k2"));
  expect(await ok(observe("old", '"k1"'))).toMatchObject({
    changed: false,
    observation: { version: observation.version, generation: 2, status: "current" },
  });
  expect(await verdict(observe("other", "k1"))).toBe("idempotency_conflict");
});

test("a repeat does not bring back a waiver that was ended", async () => {
  const { lineage, plan } = await withPlan();
  await lineage.observe("policy", undefined, { status: "suspect" });
  const waive = () =>
    ok(lineage.post("/waivers", { key: "policy", forMs: 60_000, reason: "outage" }, under("k1")));
  const first = await waive();
  expect(await verdict(lineage.gateOnce(plan))).toBe("allowed");
  await ok(api("DELETE", `${lineage.base}/waivers?key=policy`));
  advanceClock(5000);
  expect(await waive()).toEqual(first);
  expect(await verdict(lineage.gateOnce(plan))).toBe("dependency_unverified");
});

test("a repeat of retiring the latest revision leaves a newer one alone", async () => {
  const lineage = newLineage();
  await lineage.publish("plan");
  const retire = () => ok(lineage.post("/artifacts/plan/latest/retire", {}, under("k1")));
  await retire();
  const newer = await lineage.publish("plan");
  expect((await retire()).artifact.revision).toBe(1);
  expect(await lineage.read(newer)).not.toHaveProperty("retiredAt");
});

test("a repeat of revoking every lease leaves a newer one alone", async () => {
  const { lineage, plan } = await withPlan();
  await lineage.lease(plan);
  const revoke = () => ok(lineage.post("/leases/revoke", {}, under("k1")));
  expect(await revoke()).toEqual({ revoked: 1 });
  const newer = await lineage.lease(plan);
  await revoke();
  expect(await verdict(lineage.gate(newer))).toBe("allowed");
});

test("a onceKey names the decision that holds it, until it is freed", async () => {
  const { lineage, plan } = await withPlan();
  const usedBy = async () => (await ok(lineage.get("/once-keys?onceKey=a%2Fb"))).usedBy;
  const { decisionId, leaseId } = await ok(lineage.gateOnce(plan, { onceKey: "a/b" }));
  expect(await usedBy()).toBe(decisionId);
  await ok(lineage.post(`/leases/${leaseId}/outcome`, { outcome: "failed_no_effect" }));
  expect(await usedBy()).toBeNull();
});

test.each([
  ["approve", "used"],
  ["reject", "rejected"],
  ["withdraw", "withdrawn"],
])("a repeat of %s shows the approval as it stands", async (action, state) => {
  const { ask, answer, gate, manager, auditor } = await withAgent();
  const approval = await ask();
  await ok(answer(action, approval, under("k1", manager)));
  await gate();
  expect((await ok(answer(action, approval, under("k1", manager)))).approval.state).toBe(state);
  expect(await verdict(answer(action, approval, under("k1", auditor)))).toBe("approval_ended");
});

test("a repeat gives the key that was made, and makes no other", async () => {
  const name = unique();
  const create = (scopes = ["read"]) => api("POST", "/v1/keys", { name, scopes }, under(name));
  const first = await ok(create());
  expect(await ok(create())).toEqual(first);
  expect(await verdict(create(["admin"]))).toBe("idempotency_conflict");
  expect((await ok(api("GET", "/v1/whoami", undefined, first))).scopes).toEqual(["read"]);
  await ok(api("DELETE", `/v1/keys/${first.id}`));
  expect(await verdict(create())).toBe("idempotency_conflict");
});

test("a repeat shows the secret that was made, and makes no other", async () => {
  const source = `/v1/sources/${unique()}`;
  const endpoint = { url: "https://receiver.test/", rotateSecret: true };
  const ofService = `/v1/endpoints/${unique()}`;
  for (const [method, path, body, field] of [
    ["PUT", source, { kind: "push" }, "webhookSecret"],
    ["POST", `${source}/rotate-secret`, {}, "webhookSecret"],
    ["PUT", `${source}/endpoints/ops`, endpoint, "secret"],
    ["PUT", ofService, { ...endpoint, prefixes: ["nothing"] }, "secret"],
  ]) {
    const secretUnder = async (header) => (await ok(api(method, path, body, under(header))))[field];
    const first = await secretUnder("k1");
    expect(first).toMatch(/^whsec_/);
    expect(await secretUnder("k1")).toBe(first);
    expect(await secretUnder("k2")).not.toBe(first);
  }
  await ok(api("DELETE", ofService));
});

test("a repeat adds no second signing key", async () => {
  const rotate = async (header) =>
    (await ok(api("POST", "/v1/signing-keys/rotate", {}, under(header)))).keys.length;
  const [header, other] = [unique(), unique()];
  const count = await rotate(header);
  expect([await rotate(header), await rotate(other)]).toEqual([count, count + 1]);
});
