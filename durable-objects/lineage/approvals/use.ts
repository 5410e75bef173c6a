import type { ApprovalRecord } from "#core/schemas/approval.ts";
import { timestamp } from "#core/time.ts";
import type { LineageContext } from "../context.ts";
import { isFaulted, stateOf } from "../state.ts";
import type { LeaseRow } from "../tables.ts";
import { requireApproval, saveApproval } from "./rows.ts";
import { currentRecord, expired, voided } from "./states.ts";

/** The allow that an approval is used by. */
interface Use {
  decisionId: string;
  leaseId: string;
}

/** Marks an approval as used, unless it already is. */
export function useApproval(context: LineageContext, id: string, use: Use): void {
  const row = requireApproval(context, id);
  if (row.record.state === "used") return;
  saveApproval(context, row, {
    ...row.record,
    state: "used",
    ended: { at: timestamp(context.now), by: context.actor },
    usedBy: use.decisionId,
    leaseId: use.leaseId,
  });
}

/**
 * Gives an approval back, because its effect is known not to have happened. It can be used again
 * only if nothing has happened meanwhile that would have ended it, had it been open.
 *
 * @param lease The lease that used it, unless a restore has dropped that.
 */
export function freeApproval(
  context: LineageContext,
  id: string,
  decisionId: string,
  lease: LeaseRow | undefined,
): void {
  const row = requireApproval(context, id);
  const { usedBy, leaseId: _, ended: __, ...unused } = row.record;
  if (usedBy !== decisionId) return;
  const record: ApprovalRecord = { ...unused, state: "approved" };
  if (!lease || lease.epoch !== stateOf(context).epoch || isFaulted(context)) {
    saveApproval(context, row, voided(record, "recovered", context.now));
  } else if (row.dueAt === null) {
    // Its effect has been dropped, so nobody could look at it again.
    saveApproval(context, row, expired(record, context.now));
  } else {
    const reopened = { ...row, record, revision: lease.revision };
    const current = currentRecord(context, reopened);
    saveApproval(context, reopened, current, current === record ? "freed" : current.state);
  }
}
