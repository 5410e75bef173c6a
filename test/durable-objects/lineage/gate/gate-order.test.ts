import { describe, expect, test } from "vitest";
import { caseOf, decide } from "#objects/lineage/gate/decide.ts";
import { deathReason, killsLease } from "#objects/lineage/gate/gate-order.ts";
import {
  confirm,
  consume,
  issue,
  recordSend,
  replay,
  retry,
} from "#objects/lineage/gate/record.ts";

const NOW = Date.UTC(2030, 0, 1);
const NEW = ["acquire", "gateOnce"];
const REPEATS = ["replay", "retry", "prepareAgain", "resend"];
const FENCED = ["prepare", "prepareAgain", "resend"];
const STEPS = [...NEW, "validate", "gate", "prepare", ...REPEATS];
const USE = { decisionId: "dec_own", consumedBy: "agent", callId: "call-1" };
const UNUSED = { decisionId: null, consumedBy: null, callId: null };
const RETRYABLE = { retry: { idempotencyKey: "key", until: NOW + 1 } };
const CHANGE = { reason: "changed", key: "policy", pinnedGeneration: 1, generation: 2 };

/** A case that passes. */
function sound(step) {
  const bound = { effectDigest: "e", target: "shop", operation: "refund" };
  const evidence = {
    ...bound,
    authority: "git",
    leaseId: "lease_1_a",
    closureDigest: "c",
    observedAt: new Date(NOW).toISOString(),
  };
  const lease = {
    epoch: "one",
    issuedAt: NOW - 9000,
    expiresAt: NOW + 1,
    death: null,
    usage: step === "retry" ? RETRYABLE : null,
  };
  const used = REPEATS.includes(step);
  return {
    step,
    now: NOW,
    artifact: { id: "plan", revision: 1 },
    call: {
      caller: { id: "agent", name: "agent", scopes: ["gate", "authority:git"] },
      callId: "call-1",
      evidence: step.startsWith("prepare") ? evidence : undefined,
    },
    evidence,
    terms: { ...bound, assurance: FENCED.includes(step) ? "fenced" : "declared", authority: null },
    lease: NEW.includes(step) ? undefined : { ...lease, ...(used ? USE : UNUSED), outcome: null },
    leaseId: "lease_1_a",
    closureDigest: "c",
    completeness: "observed",
    epoch: "one",
    fault: null,
    retiredAt: null,
    changed: undefined,
    differingReads: [],
    onceKeyUse: used ? { onceKey: "refund:42", decisionId: "dec_own" } : undefined,
    effectListed: true,
    effectMatches: true,
    tokenMatches: true,
    suspect: [],
    waivers: [],
    maxEvidenceAgeMs: 5000,
    demands: {},
    approval: undefined,
    approvalAsked: false,
  };
}

const set = (fields) => (of) => Object.assign(of, fields);
const setIn = (part, fields) => (of) => Object.assign(of[part], fields);
const fault = set({ fault: "Too many invalidations." });
const stale = set({ changed: [CHANGE] });
const misread = set({ differingReads: [{ ...CHANGE, reason: "read_differs" }] });
const retire = set({ retiredAt: NOW - 1 });
const doubt = set({ suspect: [{ key: "price", cause: "No answer." }] });
const takeOnceKey = set({ onceKeyUse: { onceKey: "refund:42", decisionId: "dec_other" } });

const unapproved = ["approval_required", set({ approvalAsked: true })];

const FOR_A_NEW_LEASE = [
  ["lineage_faulted", fault],
  ["artifact_stale", stale],
  ["lease_stale", misread],
  ["artifact_retired", retire],
  ["dependency_unverified", doubt],
  ["completeness_insufficient", set({ completeness: "unknown" })],
  ["effect_not_authorized", set({ effectListed: false })],
  ["effect_already_used", takeOnceKey],
  unapproved,
];
const LASTING = [
  ["lease_expired", setIn("lease", { death: { code: "lease_expired", detail: "Earlier." } })],
  ["effect_already_used", takeOnceKey],
  ["lease_revoked", retire],
  ["lineage_faulted", fault],
  ["lineage_faulted", set({ epoch: "two" })],
  ["lease_stale", stale],
  ["lease_stale", misread],
  ["lease_expired", setIn("lease", { expiresAt: NOW })],
];
const mismatch = ["effect_mismatch", set({ effectMatches: false })];
const consumed = ["lease_consumed", setIn("lease", { ...USE, callId: "call-0" })];
const held = [...LASTING, ["dependency_unverified", doubt], unapproved];
const badEvidence = [
  "evidence_invalid",
  (of) => Object.assign(of.call, { evidence: { ...of.evidence, target: "bank" } }),
];
const otherToken = ["evidence_invalid", set({ tokenMatches: false })];
const noEvidence = (assurance) => [
  "evidence_required",
  (of) => {
    of.terms.assurance = assurance;
    of.call.evidence = undefined;
  },
];
const unfenced = ["fence_required", setIn("terms", { assurance: "fenced" })];
const plain = [mismatch, consumed, ...held, noEvidence("revalidated"), badEvidence, unfenced];
const fenced = [mismatch, consumed, ...held, noEvidence("fenced"), badEvidence, otherToken];

const ORDERS = {
  acquire: FOR_A_NEW_LEASE,
  gateOnce: [...FOR_A_NEW_LEASE, noEvidence("revalidated"), unfenced],
  validate: plain,
  gate: plain,
  replay: plain,
  // A retry outlasts its lease, and has a time of its own.
  retry: [
    mismatch,
    ["lease_consumed", setIn("lease", { outcome: "done" })],
    ...plain.slice(2).filter((one) => one !== LASTING.at(-1)),
  ],
  prepare: fenced,
  prepareAgain: fenced,
  resend: [mismatch, ...held, otherToken],
};

function reasonFor(step, ...spoilers) {
  const of = sound(step);
  for (const spoil of spoilers) spoil(of);
  return decide(of).reason;
}

describe.each(STEPS)("%s", (step) => {
  test("passes when nothing is against it", () => {
    const of = sound(step);
    expect(caseOf(decide(of))).toBe(of);
  });

  test("gives each denial alone, and ahead of all the later ones", () => {
    for (const [index, [code, spoil]] of ORDERS[step].entries()) {
      const later = ORDERS[step].slice(index + 1).map(([, other]) => other);
      expect(reasonFor(step, spoil)?.code).toBe(code);
      expect(reasonFor(step, ...later.reverse(), spoil)?.code).toBe(code);
    }
  });
});

test("the denials that kill a lease are those that show it as dead", () => {
  for (const entry of plain.filter((one) => one !== consumed)) {
    const [code, spoil] = entry;
    const of = sound("gate");
    spoil(of);
    expect(killsLease(code), code).toBe(LASTING.includes(entry));
    expect(deathReason(of)?.code).toBe(killsLease(code) ? code : undefined);
  }
});

test.each(["replay", "prepareAgain"])("%s is only for the same call, before an outcome", (step) => {
  for (const spoil of [
    setIn("lease", { consumedBy: "another key" }),
    setIn("lease", { outcome: "unknown" }),
    setIn("call", { callId: "call-2" }),
    (of) => {
      of.lease.callId = null;
      of.call.callId = undefined;
    },
  ]) {
    expect(reasonFor(step, spoil)).toMatchObject({ code: "lease_consumed", usedBy: "dec_own" });
  }
});

test("a retry is only for the same key, in time, while the outcome is not known", () => {
  const passes = [{ outcome: "unknown" }, { expiresAt: NOW - 1 }, { callId: null }];
  for (const fields of passes) expect(reasonFor("retry", setIn("lease", fields))).toBeUndefined();
  for (const fields of [
    { consumedBy: "another key" },
    { outcome: "failed_no_effect" },
    { usage: null },
    { usage: { retry: { until: NOW } } },
  ]) {
    expect(reasonFor("retry", setIn("lease", fields))?.code).toBe("lease_consumed");
  }
  const retiredLater = [setIn("lease", { expiresAt: NOW - 5 }), retire];
  expect(reasonFor("retry", ...retiredLater)?.code).toBe("lease_revoked");
});

describe.each(STEPS)("%s under an approval", (step) => {
  const isRepeat = REPEATS.includes(step);
  const usable = {
    id: "apr_1",
    ...(isRepeat ? { state: "used", usedBy: "dec_own" } : { state: "approved" }),
    needed: 1,
    approvedBy: [{ id: "manager" }],
    expiresAt: new Date(NOW + 1).toISOString(),
  };
  const codeWith = (fields, demands = {}) =>
    reasonFor(step, set({ approval: { ...usable, ...fields }, approvalAsked: true, demands }))
      ?.code;

  test("needs as many other keys as the approval or a rule asks for", () => {
    const two = { approvedBy: [{ id: "manager" }, { id: "auditor" }] };
    expect([codeWith({}), codeWith(two, { approvals: 2 })]).toEqual([undefined, undefined]);
    for (const code of [
      reasonFor(step, set({ demands: { approvals: 1 } }))?.code,
      codeWith({ state: "pending", approvedBy: [] }),
      codeWith({ approvedBy: [{ id: "agent" }] }),
      codeWith({ needed: 2 }),
      codeWith({}, { approvals: 2 }),
    ]) {
      expect(code).toBe("approval_required");
    }
  });

  test("is refused by one that has ended, or that another decision used", () => {
    for (const state of ["rejected", "withdrawn", "expired", "void"])
      expect(codeWith({ state })).toBe("approval_refused");
    const expiresAt = new Date(NOW).toISOString();
    expect(codeWith({ state: "approved", expiresAt })).toBe("approval_refused");
    expect(codeWith({ state: "used", usedBy: "dec_other" })).toBe("effect_already_used");
    expect(codeWith({ state: "approved" })).toBe(isRepeat ? "approval_required" : undefined);
  });
});

test.each(["gate", "prepare", "validate"])("%s refuses a used lease to the same call", (step) => {
  expect(reasonFor(step, setIn("lease", USE))?.code).toBe("lease_consumed");
});

test.each([
  ["lacks the scope", { authority: "dns" }],
  ["another lease", { leaseId: "lease_2_b" }],
  ["closureDigest", { closureDigest: "other" }],
  ["effectDigest", { effectDigest: "other" }],
  ["operation", { operation: "charge" }],
  ["before the lease", { observedAt: new Date(NOW - 9001).toISOString() }],
  ["older than", { observedAt: new Date(NOW - 5001).toISOString() }],
  ["in the future", { observedAt: new Date(NOW + 1001).toISOString() }],
])("evidence is refused with the words %j", (words, fields) => {
  const reason = reasonFor("prepare", (of) => Object.assign(of.call.evidence, fields));
  expect(reason).toEqual({ code: "evidence_invalid", detail: expect.stringContaining(words) });
});

test.each([consume, replay, retry, recordSend, confirm, issue])(
  "$name takes nothing but a pass",
  (record) => {
    const of = sound("gate");
    const lookalikes = [of, decide({ ...of, fault: "Faulted." }), { ...decide(of) }];
    for (const lookalike of lookalikes) {
      expect(() => record({}, lookalike)).toThrow(/private member/);
    }
  },
);
