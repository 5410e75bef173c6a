import { SERVICE } from "#core/access.ts";
import { type ApprovalRecord, isOpen, type VoidReason } from "#core/schemas/approval.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import {
  findApproval,
  hasApprovals,
  insertApproval,
  narrowApprovals,
  OPEN,
  saveApproval,
  storeApproval,
} from "./rows.ts";
import { currentRecord, voided } from "./states.ts";

const ROWS_PER_STEP = 200;

const WITH_REVISION = "cross join revisions r on r.id = approvals.revision";
/** When an open approval ends by itself: at once if its revision is stale or retired. */
const ENDS_AT = "iif(r.cause is null and r.retired_at is null, approvals.due_at, 0)";
/** Ended approvals that still hold their effect. */
const ENDED = "revision is null and due_at is not null";

const selectOpen = selecter(narrowApprovals, `where ${OPEN}`);
const selectEnding = selecter(
  narrowApprovals,
  `${WITH_REVISION} where ${OPEN} and ${ENDS_AT} <= ? limit ${ROWS_PER_STEP}`,
);

/**
 * Records the approvals that have turned void or expired, and drops old effects. Every change wakes
 * the alarm, so marking revisions stale need know nothing of approvals. No decision waits for this.
 */
export const approvalsJob: Job<LineageContext> = {
  name: "approvals",
  dueAt(context) {
    if (!hasApprovals(context)) return null;
    return scalar(
      context,
      `select min(at) from (select min(${ENDS_AT}) as at from approvals ${WITH_REVISION} where ${OPEN}
       union all select min(due_at) from approvals where ${ENDED})`,
    );
  },
  run: (context) =>
    context.transact(SERVICE, () => {
      for (const row of selectEnding(context, context.now))
        saveApproval(context, row, currentRecord(context, row));
      context.sql.exec(
        `update approvals set effect = null, words = json_remove(words, '$.summary'), due_at = null
         where id in (select id from approvals where ${ENDED} and due_at <= ? limit ${ROWS_PER_STEP})`,
        context.now,
      );
    }),
};

/** Ends every open approval. Call it inside a transaction. */
export function voidOpenApprovals(context: LineageContext, reason: VoidReason): void {
  for (const row of selectOpen(context))
    saveApproval(context, row, voided(row.record, reason, context.now));
}

/** For a deletion. What is left of each approval is what history holds of it. */
export function emptyApprovals(context: LineageContext): void {
  voidOpenApprovals(context, "deleted");
  context.sql.exec(
    "update approvals set effect = null, words = null, due_at = null where words is not null",
  );
}

/**
 * Takes an approval from an export or from history, so that its effect goes on needing one. It never
 * comes back open, and what was used or rejected stays so.
 */
export function recallApproval(context: LineageContext, seen: ApprovalRecord): void {
  const row = findApproval(context, seen.id);
  if (!row) {
    const record = isOpen(seen.state) ? voided(seen, "recovered", context.now) : seen;
    insertApproval(context, { revision: null, dueAt: null, record, words: null, effect: null });
  } else if (!isOpen(seen.state) && (row.revision !== null || row.record.state === "void")) {
    storeApproval(context, { ...row, record: seen, revision: null });
  }
}
