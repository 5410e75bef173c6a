import { hasScope } from "#core/access.ts";
import type { DenialCode } from "#core/codes.ts";
import { describeChanges, describeSuspects, revisionName } from "#core/describe.ts";
import { quote } from "#core/problem.ts";
import { describeUnmet } from "#core/rules/ruling.ts";
import { type ApprovalRecord, isOpen, type UsedApproval } from "#core/schemas/approval.ts";
import type { Evidence } from "#core/schemas/lease.ts";
import { timestamp } from "#core/time.ts";
import type { Call, Case, Issued, Reason, Standing, Step } from "./case.ts";

type Check<Of = Case> = (of: Of) => Reason | undefined;

/** Once one of these denies a lease, it never holds again. */
const LASTING: Check<Standing>[] = [
  ({ lease }) => lease?.death ?? undefined,
  (standing) => standing.lease && onceKeyUsed(standing),
  retiredUnderLease,
  faulted,
  faultedUnderLease,
  stale,
  readDiffers,
  expired,
];

/**
 * Every check, in the order in which they deny. A line applies to every step unless it exempts one
 * itself, so a line added here guards every way to an allow.
 */
const ORDER: Check[] = [
  otherEffect,
  consumed,
  requestUsed,
  // A commit leaves its own plan stale, and "it was done" tells a second try more than that.
  (of) => (!of.lease && of.terms.assurance === "fenced" ? onceKeyUsed(of) : undefined),
  ...LASTING,
  forNewLease(retired),
  unverified,
  forNewLease(incomplete),
  forNewLease(unlisted),
  ruleNotMet,
  forNewLease(onceKeyUsed),
  unapproved,
  retryUndeclared,
  evidenceMissing,
  evidenceInvalid,
  unfenced,
  otherToken,
];

/** The first reason to deny, or nothing if the step may go ahead. */
export const firstReason: Check = firstOf(ORDER);

/** Why an unused lease is dead, or nothing if it is open. */
export const deathReason: Check<Standing> = firstOf(LASTING);

const FATAL: readonly DenialCode[] = [
  "effect_already_used",
  "lease_revoked",
  "lineage_faulted",
  "lease_stale",
  "lease_expired",
];

/** Whether a denial leaves its lease dead. The others may pass on a later try. */
export function killsLease(code: DenialCode): boolean {
  return FATAL.includes(code);
}

/** Whether this is the call that used the lease, trying again. A reported outcome shows that its answer arrived. */
export function isSameCall(lease: Issued, call: Call): boolean {
  return (
    call.callId === lease.callId && call.caller.id === lease.consumedBy && lease.outcome === null
  );
}

/** Whether a used lease may allow its effect again: to the same key, in time, while its outcome is not known. */
export function mayRetry({ usage, consumedBy, outcome }: Issued, call: Call, now: number): boolean {
  const inTime = usage?.retry !== undefined && now < usage.retry.until;
  return inTime && call.caller.id === consumedBy && (outcome ?? "unknown") === "unknown";
}

/** The approvers that count. The key that uses an approval is not one of them. */
export function approversOf({ approval, lease, call }: Case): UsedApproval["approvedBy"] {
  const user = lease?.consumedBy ?? call.caller.id;
  return approval?.approvedBy.filter(({ id }) => id !== user) ?? [];
}

function firstOf<Of>(checks: Check<Of>[]): Check<Of> {
  return (of) => {
    for (const check of checks) {
      const reason = check(of);
      if (reason) return reason;
    }
    return undefined;
  };
}

function forNewLease(check: Check): Check {
  return (of) => (of.lease ? undefined : check(of));
}

function otherEffect({ effectMatches }: Case): Reason | undefined {
  if (effectMatches) return;
  return { code: "effect_mismatch", detail: "The effect differs from the one that was leased." };
}

function consumed({ step, lease, call, now }: Case): Reason | undefined {
  if (!lease || lease.decisionId === null || step === "resend") return;
  if ((step === "replay" || step === "prepareAgain") && isSameCall(lease, call)) return;
  if (step === "retry" && mayRetry(lease, call, now)) return;
  const detail = "The lease has already been used.";
  return { code: "lease_consumed", detail, usedBy: lease.decisionId };
}

function requestUsed({ requestUse }: Case): Reason | undefined {
  if (requestUse === undefined) return;
  const detail = `Decision ${requestUse} allowed this request before the lineage was restored or deleted.`;
  return { code: "lease_consumed", detail, usedBy: requestUse };
}

function onceKeyUsed({ onceKeyUse: use, lease, demands }: Standing): Reason | undefined {
  if (!use || use.decisionId === lease?.decisionId) return;
  const rule = demands?.onceKeyBy;
  const name = rule === undefined ? quote(use.onceKey) : `of the rule ${rule}`;
  const detail = `The onceKey ${name} was allowed by decision ${use.decisionId}.`;
  return { code: "effect_already_used", detail, usedBy: use.decisionId, ...(rule && { rule }) };
}

/** A lease never outlasts its revision's own expiry, so only a retry can be cut short by that. */
function retiredUnderLease({ step, lease, retiredAt, artifact }: Standing): Reason | undefined {
  if (!lease || retiredAt === null || (retiredAt >= lease.expiresAt && step !== "retry")) return;
  const detail = `${revisionName(artifact)} was retired, and its leases with it.`;
  return { code: "lease_revoked", detail };
}

function faulted({ fault }: Standing): Reason | undefined {
  if (fault === null) return;
  return { code: "lineage_faulted", detail: `The lineage is faulted. ${fault}` };
}

function faultedUnderLease({ lease, epoch }: Standing): Reason | undefined {
  if (!lease || lease.epoch === epoch) return;
  const detail = "The lineage has been faulted since the lease was issued.";
  return { code: "lineage_faulted", detail };
}

function stale({ changed, artifact, lease }: Standing): Reason | undefined {
  if (!changed) return;
  const detail = `${revisionName(artifact)} is stale: ${describeChanges(changed)}`;
  return { code: lease ? "lease_stale" : "artifact_stale", detail, changed };
}

function readDiffers({ differingReads: changed }: Standing): Reason | undefined {
  if (changed.length === 0) return;
  return { code: "lease_stale", detail: describeChanges(changed), changed };
}

/** A retry has a time of its own, which {@link mayRetry} checks. */
function expired({ step, lease, now }: Standing): Reason | undefined {
  if (!lease || now < lease.expiresAt || step === "retry") return;
  return { code: "lease_expired", detail: `The lease expired at ${timestamp(lease.expiresAt)}.` };
}

function retired({ retiredAt, artifact }: Case): Reason | undefined {
  if (retiredAt === null) return;
  return { code: "artifact_retired", detail: `${revisionName(artifact)} is retired.` };
}

function unverified({ suspect }: Case): Reason | undefined {
  if (suspect.length === 0) return;
  return { code: "dependency_unverified", detail: describeSuspects(suspect), suspect };
}

function incomplete({ completeness, terms: { assurance }, artifact }: Case): Reason | undefined {
  if (completeness === "observed" || (completeness === "declared" && assurance === "declared"))
    return;
  const detail = `The completeness of ${revisionName(artifact)} is ${completeness}, too little for ${assurance} assurance.`;
  return { code: "completeness_insufficient", detail };
}

function unlisted({ effectListed, artifact }: Case): Reason | undefined {
  if (effectListed) return;
  const detail = `${revisionName(artifact)} does not list this effect, target and operation, or binds them to another token or onceKey.`;
  return { code: "effect_not_authorized", detail };
}

function ruleNotMet({ ruling }: Case): Reason | undefined {
  const [first] = ruling?.unmet ?? [];
  if (!ruling || !first) return;
  return { code: "rule_not_met", detail: describeUnmet(ruling.unmet), rule: first.rule };
}

/** An effect needs approval if a rule says so, or if it was ever asked for in the lineage. */
export function unapproved(of: Case): Reason | undefined {
  const { approval, approvalAsked, demands, artifact } = of;
  if (approval) return approvalUnusable(approval, of) ?? tooFewApprovers(approval, of);
  const { approvals: demanded = 0, approvalsBy: rule } = demands;
  if (!approvalAsked && demanded === 0) return;
  const why = demanded > 0 ? `The rule ${rule} requires approval` : "Approval was asked for before";
  const detail = `${why} for this effect, and none has been asked for on ${revisionName(artifact)}.`;
  return { code: "approval_required", detail, rule };
}

/** An approval allows its effect once. A replay, a retry and a resend belong to the use that took it. */
function approvalUnusable(stored: ApprovalRecord, { lease, now }: Case): Reason | undefined {
  const { id, usedBy } = stored;
  const lapsed = isOpen(stored.state) && now >= Date.parse(stored.expiresAt);
  const approval = { id, state: lapsed ? ("expired" as const) : stored.state };
  if (approval.state === "used") {
    if (usedBy === lease?.decisionId) return;
    const detail = `Approval ${id} was used by decision ${usedBy}.`;
    return { code: "effect_already_used", detail, usedBy, approval };
  }
  if (!isOpen(approval.state))
    return { code: "approval_refused", detail: `Approval ${id} is ${approval.state}.`, approval };
  if (!lease?.decisionId) return;
  const detail = `Approval ${id} is not for this lease, which has been used. Take a new lease.`;
  return { code: "approval_required", detail, approval };
}

function tooFewApprovers(stored: ApprovalRecord, of: Case): Reason | undefined {
  const { id, approvedBy } = stored;
  const { approvals: demanded = 0, approvalsBy: rule } = of.demands;
  const needed = Math.max(stored.needed, demanded);
  const given = approversOf(of).length;
  if (given >= needed) return;
  const own = given < approvedBy.length ? " The calling key does not count." : "";
  const detail = `Approval ${id} needs ${needed} ${needed === 1 ? "approver" : "approvers"}, and has ${given}.${own}`;
  const state = isOpen(stored.state) && approvedBy.length < needed ? "pending" : stored.state;
  return { code: "approval_required", detail, approval: { id, state }, rule };
}

/** The rules may have changed since the first try. What they declare today can shorten its time, or end it. */
function retryUndeclared({ step, lease, demands, approval, now }: Case): Reason | undefined {
  if (step !== "retry" || !lease?.decisionId) return;
  const needsRule = demands.onceKey !== undefined && approval?.deduplicatesForMs === undefined;
  const forMs = demands.deduplicatesForMs ?? (needsRule ? 0 : undefined);
  if (forMs === undefined || now < (lease.consumedAt ?? 0) + forMs) return;
  const detail = `Decision ${lease.decisionId} allowed this effect, and no rule says that its target still deduplicates it.`;
  return { code: "effect_already_used", detail, usedBy: lease.decisionId };
}

/** Evidence can only be taken once the lease exists, and a resend rests on the evidence of its prepare. */
function evidenceMissing({ step, call, terms: { assurance } }: Case): Reason | undefined {
  if (call.evidence || step === "acquire" || step === "resend") return;
  if (assurance !== "revalidated" && step !== "prepare" && step !== "prepareAgain") return;
  const detail = `A ${assurance} lease needs evidence of a fresh read.`;
  return { code: "evidence_required", detail };
}

function evidenceInvalid(of: Case): Reason | undefined {
  const detail = of.call.evidence && flawIn(of.call.evidence, of);
  return detail === undefined ? undefined : { code: "evidence_invalid", detail };
}

/** How far ahead evidence may be dated. It is small, since a later date lengthens the evidence's life. */
const AHEAD_MS = 1000;

function flawIn(evidence: Evidence, of: Case): string | undefined {
  const { call, terms, lease, now, maxEvidenceAgeMs } = of;
  if (!hasScope(call.caller, `authority:${evidence.authority}`))
    return `The key lacks the scope authority:${evidence.authority}.`;
  if (terms.authority !== null && terms.authority !== evidence.authority)
    return `The lease takes evidence from ${terms.authority} only.`;
  if (!lease || evidence.leaseId !== of.leaseId) return "The evidence is for another lease.";
  const bound = { ...terms, closureDigest: of.closureDigest };
  for (const name of ["closureDigest", "effectDigest", "target", "operation"] as const) {
    if (evidence[name] !== bound[name]) return `The evidence's ${name} is not the lease's.`;
  }
  const observedAt = Date.parse(evidence.observedAt);
  if (observedAt < lease.issuedAt) return "The evidence was taken before the lease was issued.";
  if (observedAt > now + AHEAD_MS) return "The evidence is dated in the future.";
  if (now - observedAt > maxEvidenceAgeMs)
    return `The evidence is older than ${maxEvidenceAgeMs} ms.`;
  return undefined;
}

const FENCED_STEPS: readonly Step[] = ["acquire", "prepare", "prepareAgain", "resend"];

function unfenced({ step, terms }: Case): Reason | undefined {
  if (terms.assurance !== "fenced" || FENCED_STEPS.includes(step)) return;
  return { code: "fence_required", detail: "The lease asks for fenced assurance." };
}

function otherToken({ tokenMatches }: Case): Reason | undefined {
  if (tokenMatches) return;
  const detail =
    "The token is not the one bound to the lease. If the record has moved, take a new lease.";
  return { code: "evidence_invalid", detail };
}
