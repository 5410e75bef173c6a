import type { Caller } from "#core/access.ts";
import type { Approval } from "#core/schemas/approval.ts";
import type { LineageContext } from "../context.ts";
import { changesIn } from "../graph/changes.ts";
import { needsOf } from "../graph/closure.ts";
import { withDiffs } from "../graph/diffs.ts";
import { contentOf, findRevision, revisionById } from "../graph/rows.ts";
import type { Need } from "../holds/book.ts";
import type { RevisionRow } from "../tables.ts";
import { requireApproval } from "./rows.ts";
import { currentRecord } from "./states.ts";
import type { ApprovalRow } from "./tables.ts";

/** An approval, and the holds that it takes to know whether it is void. */
export function loadApproval(
  context: LineageContext,
  id: string,
): { row: ApprovalRow; needs: Need[] } {
  const row = requireApproval(context, id);
  const revision = row.revision === null ? undefined : revisionById(context, row.revision);
  const needs = revision?.cause === null ? needsOf(context, contentOf(context, revision)) : [];
  return { row, needs };
}

/** An approval outlives its revision, and after a restore another revision may have that number. */
export function revisionOf(
  context: LineageContext,
  { record }: ApprovalRow,
): RevisionRow | undefined {
  const found = findRevision(context, record.artifact);
  const same = found && contentOf(context, found).closureDigest === record.closureDigest;
  return same ? found : undefined;
}

/** An approval as it stands now, with the words that people gave it. */
export function withWords(context: LineageContext, row: ApprovalRow): Approval {
  const record = currentRecord(context, row);
  const { summary, approving, ending } = row.words ?? {};
  return {
    ...record,
    summary,
    approvedBy: record.approvedBy.map((by) => ({ ...by, note: approving?.[by.id] })),
    ended: record.ended && { ...record.ended, note: ending },
  };
}

/** As {@link withWords}, and what changed if that is why it is void. */
export function approvalView(context: LineageContext, row: ApprovalRow): Approval {
  const approval = withWords(context, row);
  const revision = approval.state === "void" ? revisionOf(context, row) : undefined;
  if (!revision || revision.cause === null) return approval;
  return { ...approval, changed: changesIn(context, revision) };
}

/** Adds the diffs that the caller may see to a void approval. Call it outside a transaction. */
export async function withChanges<View extends Approval>(
  context: LineageContext,
  caller: Caller,
  approval: View,
): Promise<View> {
  if (!approval.changed) return approval;
  return { ...approval, changed: await withDiffs(context, caller, approval.changed) };
}
