import { quote, Refusal } from "#core/problem.ts";
import { remembered } from "#platform/object/remembered.ts";
import { nextId, saver, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { type LeaseRow, leases, onceKeys } from "../tables.ts";

const selectLease = selecter(leases, "where id = ? and token = ?");
const selectOnceKey = selecter(onceKeys, "where once_key = ?");

export const saveLease = saver(leases);

const ids = remembered((context: LineageContext) => ({ next: nextId(context, leases) }));

/** The id for a new lease's row. */
export function takeLeaseRowId(context: LineageContext): number {
  return ids(context).next++;
}

export function leaseIdOf({ id, token }: Pick<LeaseRow, "id" | "token">): string {
  return `lease_${id.toString(36)}_${token}`;
}

export function findLease(context: LineageContext, leaseId: string): LeaseRow | undefined {
  const [, id, token] = /^lease_([1-9a-z][0-9a-z]{0,9})_([0-9a-f]+)$/.exec(leaseId) ?? [];
  return id && token ? selectLease(context, Number.parseInt(id, 36), token)[0] : undefined;
}

export function requireLease(context: LineageContext, leaseId: string): LeaseRow {
  const lease = findLease(context, leaseId);
  if (lease) return lease;
  throw new Refusal(
    "lease_not_found",
    `${context.name} has no lease ${quote(leaseId)}. A lease may be dropped an hour after it expires: take a new one.`,
  );
}

export function onceKeyUse(
  context: LineageContext,
  onceKey: string | null,
): typeof onceKeys.$inferSelect | undefined {
  return onceKey === null ? undefined : selectOnceKey(context, onceKey)[0];
}

/** Only for a lease whose effect is known not to have happened. */
export function freeOnceKey(
  context: LineageContext,
  lease: Pick<LeaseRow, "onceKey" | "decisionId">,
): void {
  if (lease.onceKey === null) return;
  context.sql.exec(
    "delete from once_keys where once_key = ? and decision_id = ?",
    lease.onceKey,
    lease.decisionId,
  );
}
