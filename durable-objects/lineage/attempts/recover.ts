import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { type Attempt, isOpen } from "#core/fencing/attempt.ts";
import type { Order } from "#core/fencing/calls.ts";
import { planRecovery } from "#core/fencing/transitions.ts";
import { isPayloadOf } from "#core/fencing/wire.ts";
import { Refusal } from "#core/problem.ts";
import type { LineageContext } from "../context.ts";
import { judge, loadLease, needsOfLease } from "../gate/decide.ts";
import { underHolds } from "../holds/under-holds.ts";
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
  const wantsResend = ({ leaseId }: Attempt) =>
    token !== undefined && allowsResend && findLease(context, leaseId) !== undefined;
  const needs = () => {
    const { attempt } = requireAttempt(context, attemptId);
    return wantsResend(attempt) ? needsOfLease(context, attempt.leaseId) : [];
  };
  return underHolds(context, caller, needs, () => {
    const row = requireAttempt(context, attemptId);
    if (token !== undefined && !isPayloadOf(row.attempt, { effect, token })) {
      const detail =
        "The effect or the token is not the attempt's. Send the original ones, or neither.";
      throw new Refusal("effect_mismatch", detail);
    }
    const mayResend = wantsResend(row.attempt) && stillHolds(context, row.attempt, caller);
    const plan = planRecovery(withMemory(row.attempt, remembersForMs), mayResend, context.now);
    if (plan.attempt !== row.attempt) {
      saveAttempt(context, row, plan.attempt, plan.next === "send" ? "resent" : undefined);
    }
    return plan;
  });
}

/** Passes the gate again, up to its demand for evidence, which only a first prepare must meet. */
function stillHolds(context: LineageContext, { leaseId }: Attempt, caller: Caller): boolean {
  const presented = { ...loadLease(context, leaseId), caller };
  const { reason } = judge(context, presented, { again: true, fenced: true });
  return reason === undefined || reason.code === "evidence_required";
}

/** A target's memory is taken to be the shortest that its adapter has claimed. */
function withMemory(attempt: Attempt, remembersForMs = Infinity): Attempt {
  if (!isOpen(attempt) || remembersForMs >= attempt.precondition.remembersForMs) return attempt;
  return { ...attempt, precondition: { ...attempt.precondition, remembersForMs } };
}
