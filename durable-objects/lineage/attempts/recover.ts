import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { type Attempt, isOpen } from "#core/fencing/attempt.ts";
import type { Order } from "#core/fencing/calls.ts";
import { planRecovery } from "#core/fencing/transitions.ts";
import { isPayloadOf } from "#core/fencing/wire.ts";
import { Refusal } from "#core/problem.ts";
import type { LineageContext } from "../context.ts";
import { decide } from "../gate/decide.ts";
import { loadCase, loadLease } from "../gate/load.ts";
import { recordSend } from "../gate/record.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { findLease } from "../leases/rows.ts";
import { requireAttempt, saveAttempt } from "./rows.ts";

export function recoverAttempt(
  context: LineageContext,
  {
    attemptId,
    effect,
    token,
    allowsResend,
    remembersForMs,
  }: InputOf<LineageCalls["recoverAttempt"]>,
  caller: Caller,
): Promise<Order> {
  const load = () => {
    const row = requireAttempt(context, attemptId);
    const lease = token !== undefined && allowsResend && findLease(context, row.attempt.leaseId);
    const rows = lease ? loadLease(context, lease) : undefined;
    return { row, rows, needs: rows?.needs ?? [] };
  };
  return loadUnderHolds(context, caller, load, ({ row, rows }) => {
    if (token !== undefined && !isPayloadOf(row.attempt, { effect, token })) {
      const detail =
        "The effect or the token is not the attempt's. Send the original ones, or neither.";
      throw new Refusal("effect_mismatch", detail);
    }
    const attempt = withMemory(row.attempt, remembersForMs);
    const resent = planRecovery(attempt, true, context.now);
    if (rows && resent.next === "send") {
      const verdict = decide(loadCase(context, "resend", rows, { caller, effect, token }));
      if (!verdict.reason) return recordSend(context, verdict, row, resent.attempt);
    }
    const plan = planRecovery(attempt, false, context.now);
    if (plan.attempt !== row.attempt) saveAttempt(context, row, plan.attempt);
    return plan;
  });
}

/** A target's memory is taken to be the shortest that its adapter has claimed. */
function withMemory(attempt: Attempt, remembersForMs = Infinity): Attempt {
  if (!isOpen(attempt) || remembersForMs >= attempt.precondition.remembersForMs) return attempt;
  return { ...attempt, precondition: { ...attempt.precondition, remembersForMs } };
}
