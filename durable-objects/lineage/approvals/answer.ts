import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { revisionName } from "#core/describe.ts";
import { quote, Refusal } from "#core/problem.ts";
import { type Approval, type ApprovalRecord, isOpen } from "#core/schemas/approval.ts";
import { timestamp } from "#core/time.ts";
import type { LineageContext } from "../context.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { firstTryAt } from "../repeats.ts";
import { faultOf } from "../state.ts";
import { requireApproval, saveApproval } from "./rows.ts";
import { currentRecord } from "./states.ts";
import type { ApprovalRow } from "./tables.ts";
import { approvalView, loadApproval } from "./view.ts";

/** Counts the caller as one approver. It takes holds, so a change that a source has settled is seen first. */
export function approve(
  context: LineageContext,
  input: InputOf<LineageCalls["approve"]>,
  caller: Caller,
): Promise<{ approval: Approval }> {
  const { approvalId, note } = input;
  const load = () => loadApproval(context, approvalId);
  return loadUnderHolds(context, caller, load, ({ row }) => {
    if (firstTryAt(context, "approve", input) !== undefined)
      return { approval: approvalView(context, row) };
    const { record, words } = row;
    requireOtherKey(record, caller);
    requireOpen(context, row);
    requireNoFault(context);
    if (record.approvedBy.some(({ id }) => id === caller.id))
      return { approval: approvalView(context, row) };

    const approvedBy = [...record.approvedBy, { ...context.actor, at: timestamp(context.now) }];
    const state = approvedBy.length < record.needed ? "pending" : "approved";
    const saved = saveApproval(
      context,
      { ...row, words: { ...words, approving: { ...words?.approving, [caller.id]: note } } },
      { ...record, approvedBy, state },
      state === record.state ? "endorsed" : "approved",
    );
    return { approval: approvalView(context, saved) };
  });
}

/** Rejects or withdraws. That can only deny, so it waits for no source and is taken during a fault too. */
export function endApproval(
  context: LineageContext,
  input: InputOf<LineageCalls["endApproval"]>,
  caller: Caller,
): { approval: Approval } {
  const { approvalId, state, note } = input;
  return context.transact(caller, () => {
    const row = requireApproval(context, approvalId);
    if (firstTryAt(context, state, input) !== undefined)
      return { approval: approvalView(context, row) };
    requireOpen(context, row);
    const saved = saveApproval(
      context,
      { ...row, words: { ...row.words, ending: note } },
      { ...row.record, state, ended: { at: timestamp(context.now), by: context.actor } },
    );
    return { approval: approvalView(context, saved) };
  });
}

/** A faulted lineage may lack stale marks, so it cannot tell whether an approval is void. */
export function requireNoFault(context: LineageContext): void {
  const fault = faultOf(context);
  if (!fault) return;
  throw new Refusal(
    "lineage_faulted",
    `${context.name} is faulted. ${fault.detail} Have an admin run recovery, then try again.`,
  );
}

function requireOtherKey({ askedBy, publishedBy, artifact }: ApprovalRecord, caller: Caller): void {
  const published = publishedBy.some(({ id }) => id === caller.id);
  if (!published && askedBy.id !== caller.id) return;
  const what = published ? `published ${revisionName(artifact)}` : "asked for this approval";
  throw new Refusal(
    "self_approval",
    `The key ${quote(caller.name)} ${what}, so it cannot approve it. Approve with another key.`,
  );
}

function requireOpen(context: LineageContext, row: ApprovalRow): void {
  const { id, state } = currentRecord(context, row);
  if (isOpen(state)) return;
  throw new Refusal(
    "approval_ended",
    `Approval ${id} has ended: it is ${state}. If the effect is still wanted, it must be asked for on a new revision.`,
    { approval: approvalView(context, row) },
  );
}
