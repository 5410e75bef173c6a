import type { Lease, Use } from "#core/schemas/lease.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import type { Requested, Subject } from "../gate/load.ts";
import { refOf } from "../graph/rows.ts";
import type { LeaseRow } from "../tables.ts";

type Binding = Omit<
  Lease,
  "id" | "state" | "code" | "consumedAt" | "decisionId" | "outcome" | "kept" | keyof Use
>;

/** What a lease binds. Every event about it carries this, so history explains it after the row is gone. */
export function bindingOf(lease: LeaseRow, subject: Subject): Binding {
  return {
    ...aboutTerms(lease, subject),
    issuedAt: timestamp(lease.issuedAt),
    expiresAt: timestamp(lease.expiresAt),
    authority: lease.authority ?? undefined,
    precondition: lease.precondition ?? undefined,
  };
}

/** The approval that a lease used, and what its effect needs to be retried. */
export function useOf({ usage }: LeaseRow): Use | undefined {
  if (!usage) return undefined;
  const { approval, retry, retries } = usage;
  const retryUntil = optionalTimestamp(retry?.until);
  return { approval, idempotencyKey: retry?.idempotencyKey, retryUntil, retries };
}

/** The part of a binding that a request has before it is given a lease. */
export function aboutTerms(
  terms: Requested["terms"],
  { row, content }: Subject,
): Omit<Binding, "issuedAt" | "expiresAt"> {
  return {
    artifact: refOf(row),
    closureDigest: content.closureDigest,
    effectDigest: terms.effectDigest,
    target: terms.target,
    operation: terms.operation,
    assurance: terms.assurance,
    onceKey: terms.onceKey ?? undefined,
    reference: terms.reference ?? undefined,
  };
}
