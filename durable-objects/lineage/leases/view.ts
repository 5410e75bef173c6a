import type { Lease } from "#core/schemas/lease.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import type { LineageContext } from "../context.ts";
import { deathReason } from "../gate/gate-order.ts";
import { type Subject, standingOf, subjectOf } from "../gate/load.ts";
import { refOf, revisionById } from "../graph/rows.ts";
import { stateOf } from "../state.ts";
import type { LeaseRow } from "../tables.ts";
import { leaseIdOf, onceKeyUse } from "./rows.ts";

/** What a lease binds. Every event about it carries this, so history explains it after the row is gone. */
export function bindingOf(lease: LeaseRow, { row, content }: Subject) {
  return {
    artifact: refOf(row),
    closureDigest: content.closureDigest,
    effectDigest: lease.effectDigest,
    target: lease.target,
    operation: lease.operation,
    assurance: lease.assurance,
    issuedAt: timestamp(lease.issuedAt),
    expiresAt: timestamp(lease.expiresAt),
    onceKey: lease.onceKey ?? undefined,
    reference: lease.reference ?? undefined,
    authority: lease.authority ?? undefined,
    precondition: lease.precondition ?? undefined,
  };
}

/** The part of the gate's case that comes from the lease's own row. */
export function leaseCase(context: LineageContext, lease: LeaseRow, { row }: Subject) {
  const use = onceKeyUse(context, lease.onceKey);
  return {
    now: context.now,
    death: lease.death ?? undefined,
    onceKeyUse: use?.decisionId === lease.decisionId ? undefined : use,
    // A lease never outlasts its revision's own expiry, so only a retirement by call cuts it short.
    retired: row.retiredAt !== null && row.retiredAt < lease.expiresAt,
    sameEpoch: lease.epoch === stateOf(context).epoch,
    expiresAt: lease.expiresAt,
  };
}

export function leaseView(
  context: LineageContext,
  lease: LeaseRow,
  subject = subjectOf(context, revisionById(context, lease.revision)),
): Lease {
  const consumed = lease.consumedAt !== null;
  const death = consumed
    ? undefined
    : deathReason({
        ...standingOf(context, subject, lease.assurance),
        ...leaseCase(context, lease, subject),
        changes: () => (subject.row.cause === null ? undefined : []),
      });
  return {
    id: leaseIdOf(lease),
    ...bindingOf(lease, subject),
    state: consumed ? "consumed" : death ? "dead" : "open",
    code: death?.code,
    consumedAt: optionalTimestamp(lease.consumedAt),
    decisionId: lease.decisionId ?? undefined,
    outcome: lease.outcome ?? undefined,
  };
}
