import type { Caller } from "#core/access.ts";
import { APPROVAL_LIMITS } from "#core/limits.ts";
import { page } from "#core/paging.ts";
import type {
  ApprovalDetail,
  ApprovalPage,
  ApprovalQuery,
  ApprovalState,
} from "#core/schemas/approval.ts";
import { worded } from "#core/synced-claim.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { textsFor } from "../graph/claims.ts";
import { doubtsIn } from "../graph/doubts.ts";
import { contentOf } from "../graph/rows.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { factsBehind, withSourceValues } from "./facts.ts";
import { idPrefixOf, narrowApprovals, OF_EFFECT } from "./rows.ts";
import { currentRecord } from "./states.ts";
import { type ApprovalRow, approvals } from "./tables.ts";
import { approvalView, loadApproval, revisionOf, withChanges, withWords } from "./view.ts";

const STATE = "json_extract(record, '$.state')";

const selectWhole = selecter(approvals, "where id = ?");
const selectAfter = selecter(narrowApprovals, "where id > ? order by id limit ?");
/** An open row may have ended since it was stored, so those are looked at whatever the state asked for. */
const selectInState = selecter(
  narrowApprovals,
  `where id > ?1 and (${STATE} = ?3 or (revision is not null and ?3 in ('void', 'expired')))
   order by id limit ?2`,
);
/**
 * One that is approved counts too, since approving this one as well would let the effect run twice.
 * Rejections come first, so that no number of later requests pushes one out of sight.
 */
const selectEarlier = selecter(
  narrowApprovals,
  `where ${OF_EFFECT} and id != ?3 and ${STATE} in ('rejected', 'withdrawn', 'used', 'approved')
   order by ${STATE} = 'rejected' desc, id desc limit ${APPROVAL_LIMITS.earlier}`,
);

export async function getApproval(
  context: LineageContext,
  { approvalId }: { approvalId: string },
  caller: Caller,
): Promise<{ approval: ApprovalDetail }> {
  const load = () => loadApproval(context, approvalId);
  const detail = await loadUnderHolds(context, caller, load, ({ row }) =>
    detailOf(context, row, caller),
  );
  const [approval, facts] = await Promise.all([
    withChanges(context, caller, detail),
    withSourceValues(context, detail.facts),
  ]);
  return { approval: { ...approval, facts } };
}

/** What a waiting request asks again and again. It reads a few rows, and writes none. */
export function approvalState(
  context: LineageContext,
  { approvalId }: { approvalId: string },
  caller: Caller,
): Promise<{ state: ApprovalState }> {
  const load = () => loadApproval(context, approvalId);
  return loadUnderHolds(context, caller, load, ({ row }) => ({
    state: currentRecord(context, row).state,
  }));
}

/** Oldest first, as last known. A page of one state may be short and still have a `next`. */
export function listApprovals(
  context: LineageContext,
  { after = 0, limit, state }: ApprovalQuery,
): ApprovalPage {
  const { rows, next } = page(
    limit,
    (size) =>
      state ? selectInState(context, after, size, state) : selectAfter(context, after, size),
    (row) => row.id,
  );
  const found = rows.map((row) => withWords(context, row));
  return { approvals: found.filter((one) => !state || one.state === state), next };
}

function detailOf(context: LineageContext, row: ApprovalRow, caller: Caller): ApprovalDetail {
  const approval = approvalView(context, row);
  const { effectDigest } = approval;
  const effect = selectWhole(context, row.id)[0]?.effect;
  const revision = revisionOf(context, row);
  const { suspect } =
    revision && approval.ended === undefined
      ? doubtsIn(context, contentOf(context, revision), { waivable: false })
      : { suspect: [] };
  const earlier = selectEarlier(context, idPrefixOf(effectDigest), effectDigest, row.id);
  return {
    ...approval,
    effect: effect ? JSON.parse(effect) : undefined,
    ...(revision ? factsBehind(context, revision, caller) : { facts: [], factsTruncated: true }),
    suspect:
      suspect.length > 0
        ? suspect.map((fact) => worded(fact, textsFor(context, caller)))
        : undefined,
    earlier: earlier.map((other) => withWords(context, other)),
  };
}
