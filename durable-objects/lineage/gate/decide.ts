import type { Caller } from "#core/access.ts";
import { effectDigest } from "#core/digest.ts";
import type { Allow, Denial, Evidence, Read } from "#core/schemas/lease.ts";
import type { Waiver } from "#core/schemas/observation.ts";
import { inserter, saver } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { revisionById } from "../graph/rows.ts";
import type { Need } from "../holds/book.ts";
import { underHolds } from "../holds/under-holds.ts";
import { leaseIdOf, requireLease } from "../leases/rows.ts";
import { bindingOf, leaseCase } from "../leases/view.ts";
import { settingsOf } from "../state.ts";
import { type LeaseRow, leases, onceKeys } from "../tables.ts";
import { evidenceFlaw } from "./evidence.ts";
import { gateReason, killsLease, type Reason } from "./gate-order.ts";
import { needsToDecide, type Subject, standingOf, subjectOf } from "./load.ts";
import { deny, newDecisionId, recordDecision } from "./record.ts";

export const saveLease = saver(leases);
const insertOnceKey = inserter(onceKeys);

/** A lease as presented to the gate. */
export interface Presented {
  lease: LeaseRow;
  subject: Subject;
  caller: Caller;
  /** Left out only by a call that consumes nothing. */
  effect?: unknown;
  reads?: Read[] | undefined;
  evidence?: Evidence | undefined;
  callId?: string | undefined;
}

export function loadLease(
  context: LineageContext,
  leaseId: string,
): Pick<Presented, "lease" | "subject"> {
  const lease = requireLease(context, leaseId);
  return { lease, subject: subjectOf(context, revisionById(context, lease.revision)) };
}

export function needsOfLease(context: LineageContext, leaseId: string): Need[] {
  const { lease, subject } = loadLease(context, leaseId);
  return lease.death ? [] : needsToDecide(context, subject);
}

/** Gets the holds that a lease rests on, then runs `decide` on it in one transaction. */
export function present<Input extends { leaseId: string }, T>(
  context: LineageContext,
  input: Input,
  caller: Caller,
  decide: (presented: Presented & Input) => T,
): Promise<T> {
  return underHolds(
    context,
    caller,
    () => needsOfLease(context, input.leaseId),
    () => decide({ ...input, ...loadLease(context, input.leaseId), caller }),
  );
}

/**
 * Runs every check of the gate, in its order, and writes nothing.
 *
 * @param options.again Judge a consumed lease as if it were not, for a retry of the call that consumed it.
 * @param options.fenced The call is a prepare, which a fenced lease needs.
 */
export function judge(
  context: LineageContext,
  { lease, subject, caller, effect, reads, evidence }: Presented,
  { again = false, fenced = false } = {},
): { reason: Reason | undefined; waivers: Waiver[] } {
  const standing = standingOf(context, subject, lease.assurance, reads);
  const flaw =
    evidence &&
    evidenceFlaw(
      evidence,
      { id: leaseIdOf(lease), ...bindingOf(lease, subject) },
      { caller, now: context.now, maxAgeMs: settingsOf(context).maxEvidenceAgeMs },
    );
  const reason = gateReason({
    ...standing,
    ...leaseCase(context, lease, subject),
    effectMatches:
      effect === undefined || effectDigest({ ...lease, effect }) === lease.effectDigest,
    consumedBy: again ? undefined : (lease.decisionId ?? undefined),
    assurance: lease.assurance,
    evidence: { given: evidence !== undefined, flaw },
    fenced,
  });
  return { reason, waivers: standing.waivers };
}

function about({ lease, subject, reads, evidence }: Presented) {
  return {
    leaseId: leaseIdOf(lease),
    ...bindingOf(lease, subject),
    evidence,
    readCount: reads?.length,
  };
}

/** Records a denial. One that kills the lease is stored on it, so that the lease keeps that code. */
export function denyLease(
  context: LineageContext,
  type: `${string}.denied`,
  presented: Presented,
  reason: Reason,
): Denial {
  const { lease } = presented;
  if (killsLease(reason.code) && lease.death === null && lease.consumedAt === null) {
    saveLease(context, { ...lease, death: reason });
  }
  return deny(context, type, reason, about(presented));
}

export function recordAllow(
  context: LineageContext,
  type: `${string}.${string}`,
  presented: Presented,
  used: Waiver[],
  decisionId = newDecisionId(context),
): Allow {
  const details = about(presented);
  const waivers = used.length > 0 ? used : undefined;
  recordDecision(context, type, decisionId, { ...details, waivers });
  return {
    allowed: true,
    decisionId,
    leaseId: details.leaseId,
    assurance: presented.lease.assurance,
    waivers,
  };
}

/** Uses the lease up, and its onceKey with it. Only after {@link judge} has found no reason against. */
export function consume(context: LineageContext, presented: Presented, waivers: Waiver[]): Allow {
  const { lease, caller, callId = null } = presented;
  const allow = recordAllow(context, "gate.allowed", presented, waivers);
  const { decisionId } = allow;
  saveLease(context, {
    ...lease,
    consumedAt: context.now,
    consumedBy: caller.id,
    decisionId,
    callId,
  });
  if (lease.onceKey !== null) insertOnceKey(context, { onceKey: lease.onceKey, decisionId });
  return allow;
}
