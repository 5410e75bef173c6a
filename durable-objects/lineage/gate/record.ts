import { AFTER_DIFFERING_READ, DENIALS } from "#core/codes.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import type { Order } from "#core/fencing/calls.ts";
import { LIMITS } from "#core/limits.ts";
import type { Allow, Denial } from "#core/schemas/lease.ts";
import { inserter } from "#platform/object/statements.ts";
import { requireApproval } from "../approvals/rows.ts";
import { raiseNeeded } from "../approvals/states.ts";
import { useApproval } from "../approvals/use.ts";
import { saveAttempt } from "../attempts/rows.ts";
import type { AttemptRow } from "../attempts/tables.ts";
import type { LineageContext } from "../context.ts";
import { aboutTerms, bindingOf, useOf } from "../leases/binding.ts";
import { leaseIdOf, saveLease, takeLeaseRowId } from "../leases/rows.ts";
import { judgedPins } from "../pins/last-judged.ts";
import { type LeaseRow, leases, onceKeys } from "../tables.ts";
import type { Call, Case, Step, Usage } from "./case.ts";
import { caseOf, type Denied, type Pass } from "./decide.ts";
import { approversOf, killsLease } from "./gate-order.ts";
import type { Loaded, Presented, Requested, Subject } from "./load.ts";
import { useShadowOnceKeys, wouldDeny } from "./shadow-rules.ts";

const insertLease = inserter(leases);
const insertOnceKey = inserter(onceKeys);

/** Stores a new lease. */
export function issue(context: LineageContext, pass: Pass<Loaded<"acquire", Requested>>): LeaseRow {
  const passed = caseOf(pass);
  const lease = newLease(context, passed);
  insertLease(context, lease);
  const data = { leaseId: leaseIdOf(lease), ...bindingOf(lease, passed.rows) };
  const { reference } = lease;
  context.record("lease.issued", { ...data, waivers: waiversOf(passed) }, { reference });
  return lease;
}

/**
 * Uses a lease up, and its onceKey and its approval with it. It takes a pass, so it runs only after
 * `decide` has found no reason against. The one-call gate's lease is first stored here.
 */
export function consume(
  context: LineageContext,
  pass: Pass<Loaded<"gate" | "prepare", Presented> | Loaded<"gateOnce", Requested>>,
): Allow {
  const passed = caseOf(pass);
  const issued = passed.step === "gateOnce" ? newLease(context, passed) : passed.rows.lease;
  const lease = { ...issued, onceKey: passed.onceKey, usage: usageOf(context, passed, issued) };
  const { caller, callId = null } = passed.call;
  const decisionId = newDecisionId(context);
  const used = { ...lease, consumedAt: context.now, consumedBy: caller.id, decisionId, callId };
  (passed.lease ? saveLease : insertLease)(context, used);
  if (lease.onceKey !== null) insertOnceKey(context, { onceKey: lease.onceKey, decisionId });
  const allowed = allow(context, "gate.allowed", passed, lease, decisionId);
  useShadowOnceKeys(context, passed, decisionId);
  if (passed.approval) useApproval(context, passed.approval.id, allowed);
  return allowed;
}

/** Gives an earlier allow again, under its own decision id. */
export function replay(context: LineageContext, pass: Pass<Loaded<"replay", Presented>>): Allow {
  const passed = caseOf(pass);
  const { lease } = passed.rows;
  if (lease.decisionId === null) throw new Error("An unused lease has no allow to replay.");
  return { ...allow(context, "gate.replayed", passed, lease, lease.decisionId), replayed: true };
}

/** Allows a used lease's effect again, under the same decision id and idempotency key. */
export function retry(context: LineageContext, pass: Pass<Loaded<"retry", Presented>>): Allow {
  const passed = caseOf(pass);
  const { decisionId, usage } = passed.rows.lease;
  if (decisionId === null) throw new Error("An unused lease has no allow to retry.");
  const retries = (usage?.retries ?? 0) + 1;
  // Without its callId, the first call cannot come back uncounted as a replay.
  const lease = { ...passed.rows.lease, callId: null, usage: { ...usage, retries } };
  saveLease(context, lease);
  return allow(context, "gate.retried", passed, lease, decisionId);
}

/** Records that a lease holds, and leaves it unused. */
export function confirm(context: LineageContext, pass: Pass<Loaded<"validate", Presented>>): Allow {
  const passed = caseOf(pass);
  return allow(context, "validation.passed", passed, passed.rows.lease, newDecisionId(context));
}

/** Stores an attempt with a send counted, and orders that send. */
export function recordSend(
  context: LineageContext,
  pass: Pass<Loaded<"prepare" | "prepareAgain" | "resend", Presented>>,
  row: Pick<AttemptRow, "id" | "onceKey">,
  attempt: Attempt,
): Order {
  const passed = caseOf(pass);
  saveAttempt(context, row, attempt, passed.step === "prepare" ? "prepared" : "resent");
  return { attempt, next: "send", wouldDeny: wouldDeny(context, passed, attempt.decisionId) };
}

const DENIAL_EVENTS: Partial<Record<Step, `${string}.denied`>> = {
  acquire: "lease.denied",
  validate: "validation.denied",
};

/**
 * Records a denial. One that kills the lease is stored on it, so that the lease keeps that code,
 * unless the call is a shadow one.
 */
export function deny(
  context: LineageContext,
  {
    reason,
    failed,
  }: Denied<
    Pick<Loaded<Step>, "step" | "rows" | "call"> & Partial<Pick<Case, "demands" | "ruling">>
  >,
): Denial {
  const { step, rows, call } = failed;
  const { lease } = rows;
  const kills = killsLease(reason.code) && !call.shadow;
  if (lease && kills && lease.death === null && lease.consumedAt === null) {
    saveLease(context, { ...lease, death: reason });
  }
  // A rule may have come since the approval was asked for. Approvers must see that it waits again.
  // Without the effect, that a rule matches may be only assumed.
  if (reason.approval?.state === "pending" && call.effect !== undefined)
    raiseNeeded(context, requireApproval(context, reason.approval.id), failed.demands?.approvals);
  const decisionId = newDecisionId(context);
  const about = lease ? aboutLease(lease, rows, call) : aboutTerms(rows.terms, rows);
  const type = DENIAL_EVENTS[step] ?? "gate.denied";
  recordDecision(context, type, decisionId, {
    ...about,
    ...reason,
    judged: judgedPins(context, rows.content, call.reads),
    shadow: call.shadow || undefined,
    rules: failed.ruling?.met,
  });
  const leaseId = lease && leaseIdOf(lease);
  const wasRead = reason.changed?.some((change) => change.reason === "read_differs");
  const next = wasRead ? AFTER_DIFFERING_READ : DENIALS[reason.code];
  // This holds values of the effect, so it is in the answer only.
  const unmet =
    reason.code === "rule_not_met" ? failed.ruling?.unmet.slice(0, LIMITS.namedFacts) : undefined;
  return { allowed: false, decisionId, ...reason, next, leaseId, unmet };
}

export function recordDecision(
  context: LineageContext,
  type: `${string}.${string}`,
  decisionId: string,
  about: { reference?: string | undefined; [detail: string]: unknown },
): void {
  const index = { subject: decisionId, reference: about.reference };
  context.record(type, { decisionId, ...about, traceparent: context.traceparent }, index);
}

function aboutLease(lease: LeaseRow, subject: Subject, { evidence, reads }: Call) {
  const leaseId = leaseIdOf(lease);
  return { leaseId, ...bindingOf(lease, subject), evidence, readCount: reads?.length };
}

function allow(
  context: LineageContext,
  type: `${string}.${string}`,
  passed: Loaded<Step>,
  lease: LeaseRow,
  decisionId: string,
): Allow {
  const about = aboutLease(lease, passed.rows, passed.call);
  const told = {
    waivers: waiversOf(passed),
    ...useOf(lease),
    wouldDeny: wouldDeny(context, passed, decisionId),
  };
  recordDecision(context, type, decisionId, {
    ...about,
    judged: judgedPins(context, passed.rows.content, passed.call.reads),
    ...told,
    // A store that loses the lease learns from this that its request must not be allowed again.
    requestKey: lease.requestKey,
    shadow: passed.call.shadow || undefined,
    rules: passed.ruling?.met,
  });
  const { leaseId, assurance } = about;
  const onceKey = told.idempotencyKey && about.onceKey;
  return { allowed: true, decisionId, leaseId, assurance, onceKey, ...told };
}

function waiversOf({ waivers }: Loaded<Step>) {
  return waivers.length > 0 ? waivers : undefined;
}

/** What a lease takes on when it is used. Null for most. */
function usageOf(context: LineageContext, passed: Case, lease: LeaseRow): Usage | null {
  const { approval, demands, call, step } = passed;
  const ruleOnceKey = demands.onceKey !== undefined || lease.usage?.ruleOnceKey;
  // Under an approval or a rule's onceKey, the agent does not say what may be retried.
  const own = approval || ruleOnceKey ? undefined : call.deduplicatesForMs;
  const declared = [own, approval?.deduplicatesForMs, demands.deduplicatesForMs];
  // A fenced effect is sent again through its attempt.
  const forMs = step === "prepare" ? Infinity : Math.min(...declared.map((ms) => ms ?? Infinity));
  if (!approval && !ruleOnceKey && forMs === Infinity) return null;
  return {
    ruleOnceKey: ruleOnceKey || undefined,
    approval: approval && { id: approval.id, approvedBy: approversOf(passed) },
    retry:
      forMs < Infinity
        ? { idempotencyKey: newIdempotencyKey(context), until: context.now + forMs }
        : undefined,
  };
}

/** In the shape of a random UUID, because some APIs take no other. */
function newIdempotencyKey(context: LineageContext): string {
  const hex = context.ports.randomHex(16);
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12})$/, "$1-$2-4$3-8$4-$5");
}

function newLease(context: LineageContext, passed: Loaded<Step, Requested>): LeaseRow {
  const { rows, epoch, onceKey, demands } = passed;
  return {
    ...rows.terms,
    onceKey,
    usage: demands.onceKey === undefined ? null : { ruleOnceKey: true },
    id: takeLeaseRowId(context),
    token: context.ports.randomHex(12),
    epoch,
    issuedAt: context.now,
    expiresAt: Math.min(context.now + rows.terms.ttlMs, rows.row.expiresAt ?? Infinity),
    death: null,
    consumedAt: null,
    consumedBy: null,
    decisionId: null,
    callId: null,
    outcome: null,
  };
}

function newDecisionId(context: LineageContext): string {
  // The time comes first so that D1's index grows at one end.
  return `dec_${context.now.toString(36)}${context.ports.randomHex(10)}`;
}
