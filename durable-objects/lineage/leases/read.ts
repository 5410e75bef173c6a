import { page } from "#core/paging.ts";
import type { Lease, LeasePage, LeaseQuery, OnceKeyAnswer } from "#core/schemas/lease.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { leases } from "../tables.ts";
import { onceKeyUse, requireLease } from "./rows.ts";
import { unknownOutcomes } from "./unsettled.ts";
import { leaseView } from "./view.ts";

const selectAfter = selecter(leases, "where id > ? order by id limit ?");

export function getLease(
  context: LineageContext,
  { leaseId }: { leaseId: string },
): { lease: Lease } {
  return { lease: leaseView(context, requireLease(context, leaseId)) };
}

export function listLeases(context: LineageContext, query: LeaseQuery): LeasePage {
  const select = query.outcome ? unknownOutcomes : selectAfter;
  const { rows, next } = page(
    query.limit,
    (size) => select(context, query.after ?? 0, size),
    (row) => row.id,
  );
  return { leases: rows.map((row) => leaseView(context, row)), next };
}

export function getOnceKey(
  context: LineageContext,
  { onceKey }: { onceKey: string },
): OnceKeyAnswer {
  return { usedBy: onceKeyUse(context, onceKey)?.decisionId ?? null };
}
