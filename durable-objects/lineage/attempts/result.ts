import { type Caller, requireScope } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import { applyReport } from "#core/fencing/transitions.ts";
import { saver } from "#platform/object/statements.ts";
import { freeApproval, useApproval } from "../approvals/use.ts";
import type { LineageContext } from "../context.ts";
import { fault } from "../health/fault.ts";
import { findLease, freeOnceKey, saveLease } from "../leases/rows.ts";
import { onceKeys } from "../tables.ts";
import { learnFrom } from "./protected-facts.ts";
import { requireAttempt, saveAttempt } from "./rows.ts";
import { tellSources } from "./tell-sources.ts";

/** It takes the onceKey from a later attempt too, whose own refusal would otherwise free it. */
const retakeOnceKey = saver(onceKeys);

/** Taken even when the lineage is faulted or its outbox is full: the effect has already happened. */
export async function recordResult(
  context: LineageContext,
  { attemptId, report, witness }: InputOf<LineageCalls["recordResult"]>,
  caller: Caller,
): Promise<{ attempt: Attempt }> {
  const answer = context.transact(caller, () => {
    const row = requireAttempt(context, attemptId);
    if (witness.kind === "key") requireScope(caller, `adapter:${row.attempt.precondition.adapter}`);
    const attempt = applyReport(row.attempt, report, witness, context.now);
    if (attempt === row.attempt) return { attempt };
    saveAttempt(context, row, attempt);
    learnFrom(context, attempt);
    if (attempt.state !== "indeterminate") conclude(context, attempt, row.onceKey);
    return { attempt };
  });
  // The result stands whether or not a source answers. The alarm tries again.
  await tellSources(context).catch(() => context.wakeSoon());
  return answer;
}

function conclude(context: LineageContext, attempt: Attempt, onceKey: string | null): void {
  const { state, decisionId, approval } = attempt;
  const lease = findLease(context, attempt.leaseId);
  const outcome =
    state === "committed" ? "done" : state === "disputed" ? "unknown" : "failed_no_effect";
  if (lease) saveLease(context, { ...lease, outcome });
  if (state === "not_committed") freeOnceKey(context, { onceKey, decisionId });
  if (state === "not_committed" && approval) freeApproval(context, approval.id, decisionId, lease);
  if (state !== "disputed") return;
  if (approval) useApproval(context, approval.id, attempt);
  if (onceKey !== null) retakeOnceKey(context, { onceKey, decisionId });
  fault(
    context,
    "attempt_disputed",
    `The target gave two outcomes for attempt ${attempt.id}. Check its records.`,
  );
}
