import { LIMITS } from "#core/limits.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { type LeaseRow, leases, UNSETTLED } from "../tables.ts";

/** Past this, the count stops growing. */
const COUNTED_LEASES = 1000;

const INDEXED = `indexed by leases_unsettled where (${UNSETTLED})`;
/**
 * What a person should look into. An effect with no report yet may still be running, so it counts
 * only if it was allowed before ?1. A fenced lease has its attempt to show for it.
 */
const UNKNOWN = `${INDEXED} and assurance != 'fenced' and (outcome is not null or consumed_at <= ?1)`;

const selectByOnceKey = selecter(leases, `${INDEXED} and once_key = ? and decision_id = ?`);
const selectUnknown = selecter(leases, `${UNKNOWN} and id > ?2 order by id limit ?3`);

const reportDueBefore = (context: LineageContext) => context.now - LIMITS.outcomeWithinMs;

/** The lease with which a decision used a onceKey, if its outcome is not settled. */
export function unsettledLease(
  context: LineageContext,
  onceKey: string,
  decisionId: string,
): LeaseRow | undefined {
  return selectByOnceKey(context, onceKey, decisionId)[0];
}

export function unknownOutcomes(context: LineageContext, after: number, limit: number): LeaseRow[] {
  return selectUnknown(context, reportDueBefore(context), after, limit);
}

export function countUnknownOutcomes(context: LineageContext): number {
  const text = `select count(*) from (select 1 from leases ${UNKNOWN} limit ${COUNTED_LEASES})`;
  return scalar(context, text, reportDueBefore(context)) ?? 0;
}
