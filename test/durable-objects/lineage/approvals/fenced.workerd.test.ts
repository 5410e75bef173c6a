import { expect, test } from "vitest";
import * as z from "zod";
import { verifyReceipt } from "#client/index.ts";
import { api, EFFECT, newKey, ok, sdk, verdict } from "#test/support/workerd/api.ts";
import { withAgent } from "#test/support/workerd/approvals.ts";
import { recover } from "#test/support/workerd/stores.ts";

const token = '"1"';
const ACT = { ...EFFECT, target: "https://shop.example/refunds" };

/** What version 0.1.0 checks a statement against. Its verifiers are in use, so this never changes. */
const releasedStatement = z.looseObject({
  version: z.literal(1),
  assurance: z.literal("fenced"),
  lineage: z.string(),
  attemptId: z.string(),
  leaseId: z.string(),
  decisionId: z.string(),
  reference: z.string().optional(),
  artifact: z.object({ id: z.string(), revision: z.int() }),
  target: z.string(),
  operation: z.string(),
  effectDigest: z.string(),
  closureDigest: z.string(),
  requestDigest: z.string(),
  tokenDigest: z.string(),
  protects: z.array(z.strictObject({ source: z.string().optional(), key: z.string() })),
  adapter: z.string(),
  mechanism: z.enum(["http_etag", "custom"]),
  witness: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("service") }),
    z.object({ kind: z.literal("key"), keyId: z.string() }),
  ]),
  commitId: z.string(),
  preparedAt: z.iso.datetime(),
  deadline: z.iso.datetime(),
  recordedAt: z.iso.datetime(),
});

/** A plan whose effect goes through an adapter in the client. The test plays the target's part. */
async function fenced() {
  const given = await withAgent();
  const { lineage } = given;
  const adapter = lineage.name;
  const targets = [{ url: ACT.target, protects: [{ key: "policy" }] }];
  const registration = { runsIn: "client", replay: "deduplicated", targets };
  await ok(api("PUT", `/v1/adapters/${adapter}`, registration));
  await ok(lineage.put("/settings", { maxEvidenceAgeMs: 60_000 }));
  const plan = await given.publish({ completeness: "observed" });
  const sender = { key: await newKey(["gate", "authority:shop", `adapter:${adapter}`]) };
  const terms = { ...ACT, assurance: "fenced", ttlMs: 600_000, precondition: { adapter, token } };
  const lease = (more) => lineage.lease(plan, { ...terms, ...more });
  const prepare = (taken) => {
    const evidence = sdk().lineage(lineage.name).leases.evidence(taken, "shop");
    const body = { effect: ACT.effect, token, evidence };
    return lineage.post(`/leases/${taken.id}/prepare`, body, sender);
  };
  const record = ({ id, requestDigest, effectDigest }, outcome) => {
    const body = { attemptId: id, requestDigest, effectDigest, ...outcome };
    return ok(lineage.post(`/attempts/${id}/result`, body, sender));
  };
  return {
    ...given,
    plan,
    lease,
    prepare,
    attempt: async (more) => (await ok(prepare(await lease(more)))).attempt,
    commit: (attempt) => record(attempt, { outcome: "committed", commitId: "one" }),
    refuse: (attempt) => record(attempt, { outcome: "not_committed", reason: "cancelled" }),
    async resend({ id }) {
      const body = { effect: ACT.effect, token };
      return (await ok(lineage.post(`/attempts/${id}/recover`, body, sender))).next;
    },
  };
}

test("a prepare waits for the approval and uses it up, and a resend is the same use", async () => {
  const { plan, lease, prepare, resend, ask, answer, show } = await fenced();
  const [first, second] = [await lease(), await lease()];
  const asked = await ask(plan, ACT);
  expect(await verdict(prepare(first))).toBe("approval_required");
  await ok(answer("approve", asked));
  const { attempt } = await ok(prepare(first));
  expect(await show(asked)).toMatchObject({ state: "used", usedBy: attempt.decisionId });
  expect(await verdict(prepare(second))).toBe("effect_already_used");
  expect(await resend(attempt)).toBe("send");
});

test("an attempt from before the asking is not sent again", async () => {
  const { plan, attempt, resend, approved } = await fenced();
  const earlier = await attempt();
  await approved(plan, ACT);
  expect(await resend(earlier)).toBe("resolve");
});

test("the receipt names the approver, and the released verifier's schema takes it whole", async () => {
  const { plan, attempt, commit, approved } = await fenced();
  const { id } = await approved(plan, ACT);
  const { receipt } = await commit(await attempt());
  const { statement } = await verifyReceipt(receipt.jws, await sdk().adapters.signingKeys());
  expect(statement.approval).toEqual({
    id,
    approvedBy: [{ id: expect.any(String), name: "manager", at: expect.any(String) }],
  });
  expect(releasedStatement.parse(statement)).toEqual(receipt.statement);
});

test("an attempt that did not commit frees its approval, and retakes it once it is disputed", async () => {
  const { lineage, plan, attempt, refuse, commit, approved, show, steps } = await fenced();
  const approval = await approved(plan, ACT);
  const first = await attempt();
  await refuse(first);
  expect((await show(approval)).state).toBe("approved");
  expect((await commit(first)).attempt.state).toBe("disputed");
  await recover(lineage);
  expect(await show(approval)).toMatchObject({ state: "used", usedBy: first.decisionId });
  expect(await steps()).toEqual(["asked", "approved", "used", "freed", "used"]);
});

test("the refusal of a later attempt frees nothing that a disputed one may have used", async () => {
  const { lineage, plan, attempt, refuse, commit, approved, show, gate, publish } = await fenced();
  const once = { onceKey: "refund" };
  const approval = await approved(plan, ACT);
  const first = await attempt(once);
  await refuse(first);
  const second = await attempt(once);
  await commit(first);
  await refuse(second);
  await recover(lineage);
  expect((await show(approval)).state).toBe("void");
  const unrelated = await publish({ id: "other" }, undefined, []);
  expect((await gate(unrelated, once)).body).toMatchObject({
    code: "effect_already_used",
    usedBy: first.decisionId,
  });
});
