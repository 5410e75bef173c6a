import type { AcquireInput } from "#core/calls/lineage.ts";
import { canonicalJson, effectDigest } from "#core/digest.ts";
import { LIMITS } from "#core/limits.ts";
import type { Denial, Read } from "#core/schemas/lease.ts";
import type { Waiver } from "#core/schemas/observation.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import { nextId, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { acquireReason } from "../gate/gate-order.ts";
import { type Subject, standingOf } from "../gate/load.ts";
import { deny } from "../gate/record.ts";
import { changesIn } from "../graph/changes.ts";
import { idempotencyConflict } from "../graph/publications.ts";
import { refOf, retiredAt } from "../graph/rows.ts";
import { statusesOf } from "../graph/statuses.ts";
import { stateOf } from "../state.ts";
import { type LeaseRow, leases } from "../tables.ts";
import { onceKeyUse } from "./rows.ts";

const selectByRequest = selecter(leases, "where request_key = ?");

/** What a request asks a lease to bind. A retry must ask for the same. */
export function termsOf(input: AcquireInput, { row }: Subject, precondition?: BoundPrecondition) {
  return {
    revision: row.id,
    effectDigest: effectDigest(input),
    target: input.target,
    operation: input.operation,
    assurance: input.assurance ?? "declared",
    ttlMs: input.ttlMs ?? LIMITS.defaultLeaseMs,
    onceKey: input.onceKey ?? null,
    reference: input.reference ?? null,
    authority: input.authority ?? null,
    precondition: precondition ?? null,
  };
}
export type Terms = ReturnType<typeof termsOf>;

/** How a retry finds its lease. The prefix keeps a `callId` from meeting an `Idempotency-Key`. */
export interface RequestKey {
  prefix: string;
  given: string;
}

const stored = (key: RequestKey | undefined) => (key ? `${key.prefix}/${key.given}` : null);

export function earlierLease(
  context: LineageContext,
  key: RequestKey | undefined,
  terms: Terms,
): LeaseRow | undefined {
  const [lease] = key ? selectByRequest(context, stored(key)) : [];
  if (key && lease && canonicalJson({ ...lease, ...terms }) !== canonicalJson(lease))
    throw idempotencyConflict(key.given);
  return lease;
}

/** Decides on a new lease. The caller stores it, or the denial is recorded here. */
export function draftLease(
  context: LineageContext,
  subject: Subject,
  terms: Terms,
  {
    key,
    reads,
    denialType,
  }: { key: RequestKey | undefined; reads?: Read[] | undefined; denialType: `${string}.denied` },
): { lease: LeaseRow; waivers: Waiver[] } | Denial {
  requireOutboxRoom(context);
  const { row, content } = subject;
  const { assurance } = terms;
  const standing = standingOf(context, subject, assurance, reads);
  const reason = acquireReason({
    ...standing,
    // Invalidation passes a dormant revision by, so its mark may be missing.
    changes:
      row.dormant && statusesOf(context, [row])(row) === "stale"
        ? () => changesIn(context, row)
        : standing.changes,
    retired: retiredAt(context, row) !== null,
    completeness: content.completeness,
    assurance,
    effectListed: content.effectDigests?.includes(terms.effectDigest) ?? true,
    onceKeyUse: onceKeyUse(context, terms.onceKey),
  });
  if (reason) {
    return deny(context, denialType, reason, {
      artifact: refOf(row),
      closureDigest: content.closureDigest,
      effectDigest: terms.effectDigest,
      target: terms.target,
      operation: terms.operation,
      assurance,
      onceKey: terms.onceKey ?? undefined,
      reference: terms.reference ?? undefined,
    });
  }
  const lease: LeaseRow = {
    ...terms,
    id: nextId(context, leases),
    token: context.ports.randomHex(12),
    epoch: stateOf(context).epoch,
    issuedAt: context.now,
    expiresAt: Math.min(context.now + terms.ttlMs, row.expiresAt ?? Infinity),
    requestKey: stored(key),
    death: null,
    consumedAt: null,
    consumedBy: null,
    decisionId: null,
    callId: null,
    outcome: null,
  };
  return { lease, waivers: standing.waivers };
}
