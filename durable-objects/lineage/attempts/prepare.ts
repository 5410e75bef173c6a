import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import { attemptIdOf } from "#core/fencing/attempt-id.ts";
import type { Order } from "#core/fencing/calls.ts";
import { executeBody, isPayloadOf, type Payload, requestDigest } from "#core/fencing/wire.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { Allow, Denial } from "#core/schemas/lease.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import { timestamp } from "#core/time.ts";
import { nextId } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { callIdOf, withLease } from "../gate/calls.ts";
import type { Call } from "../gate/case.ts";
import { caseOf, decide } from "../gate/decide.ts";
import { isSameCall } from "../gate/gate-order.ts";
import { loadCase, type Presented } from "../gate/load.ts";
import { consume, deny, recordSend } from "../gate/record.ts";
import { bindingOf } from "../leases/binding.ts";
import { unprotectedFacts } from "./bind.ts";
import { protect } from "./protected-facts.ts";
import { findAttempt } from "./rows.ts";
import { type AttemptRow, attempts } from "./tables.ts";

type Input = InputOf<LineageCalls["prepare"]>;

/** Consumes the lease and writes its one attempt, which counts as the first send. */
export function prepare(
  context: LineageContext,
  input: Input,
  caller: Caller,
): Promise<Order | Denial> {
  const call = { ...input, callId: callIdOf(input), caller };
  return withLease(context, input.leaseId, caller, (rows) => {
    const { precondition } = rows.lease;
    if (!precondition)
      throw new Refusal("not_fenced", "The lease has no precondition. Use the gate.");
    const earlier = findAttempt(context, attemptIdOf(context.name, input.leaseId));
    if (earlier) return prepareAgain(context, rows, call, earlier);

    const verdict = decide(loadCase(context, "prepare", rows, call));
    if (verdict.reason) return deny(context, verdict);
    const attempt = newAttempt(context, rows, input, precondition, consume(context, verdict));
    const { onceKey } = caseOf(verdict);
    protect(context, attempt, input.protectable ?? precondition.protects);
    return recordSend(context, verdict, { id: nextId(context, attempts), onceKey }, attempt);
  });
}

/** The call that prepared an attempt asks again only if it never saw the answer that let it send. */
function prepareAgain(
  context: LineageContext,
  rows: Presented,
  call: Call & Payload,
  row: AttemptRow,
): Order | Denial {
  const { attempt } = row;
  if (!isPayloadOf(attempt, call)) {
    const detail = "The effect or the token differs from the one that was prepared.";
    const reason = { code: "effect_mismatch", detail } as const;
    return deny(context, { reason, failed: { step: "prepareAgain", rows, call } });
  }
  const { state, sends } = attempt;
  if (!isSameCall(rows.lease, call) || state !== "prepared" || sends >= FENCING_LIMITS.sends)
    return { attempt, next: "none" };
  const verdict = decide(loadCase(context, "prepareAgain", rows, call));
  if (verdict.reason) return { attempt, next: "none" };
  const counted = { ...attempt, sends: sends + 1, updatedAt: timestamp(context.now) };
  return recordSend(context, verdict, row, counted);
}

function newAttempt(
  context: LineageContext,
  rows: Presented,
  input: Input,
  precondition: BoundPrecondition,
  { decisionId, approval }: Allow,
): Attempt {
  const { leaseId } = input;
  const { artifact, closureDigest, effectDigest, target, operation, reference, expiresAt } =
    bindingOf(rows.lease, rows);
  const addressed = {
    id: attemptIdOf(context.name, leaseId),
    deadline: expiresAt,
    target,
    operation,
    effectDigest,
  };
  return {
    ...addressed,
    lineage: context.name,
    leaseId,
    decisionId,
    reference,
    artifact,
    closureDigest,
    requestDigest: requestDigest(executeBody(addressed, input)),
    precondition,
    unprotected: unprotectedFacts(context, rows.row.id, precondition),
    approval,
    state: "prepared",
    sends: 1,
    preparedAt: timestamp(context.now),
    updatedAt: timestamp(context.now),
  };
}
