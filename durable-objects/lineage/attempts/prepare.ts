import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import { attemptIdOf } from "#core/fencing/attempt-id.ts";
import type { Order } from "#core/fencing/calls.ts";
import {
  executeBody,
  isPayloadOf,
  type Payload,
  requestDigest,
  tokenDigest,
} from "#core/fencing/wire.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { Denial } from "#core/schemas/lease.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";
import { timestamp } from "#core/time.ts";
import { nextId } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { consume, denyLease, judge, type Presented, present } from "../gate/decide.ts";
import { bindingOf } from "../leases/view.ts";
import { findAttempt, saveAttempt } from "./rows.ts";
import { type AttemptRow, attempts } from "./tables.ts";

type Input = InputOf<LineageCalls["prepare"]>;

const OTHER_TOKEN = {
  code: "evidence_invalid",
  detail: "The token is not the one bound to the lease. If the record has moved, take a new lease.",
} as const;

/** Consumes the lease and writes its one attempt, which counts as the first send. */
export function prepare(
  context: LineageContext,
  input: Input,
  caller: Caller,
): Promise<Order | Denial> {
  const { leaseId } = input;
  return present(context, input, caller, (presented) => {
    const { precondition, onceKey } = presented.lease;
    if (!precondition)
      throw new Refusal("not_fenced", "The lease has no precondition. Use the gate.");
    const earlier = findAttempt(context, attemptIdOf(context.name, leaseId));
    if (earlier) return prepareAgain(context, presented, earlier);

    const sameToken = tokenDigest(input.token) === precondition.tokenDigest;
    const reason =
      judge(context, presented, { fenced: true }).reason ?? (sameToken ? undefined : OTHER_TOKEN);
    if (reason) return denyLease(context, "gate.denied", presented, reason);
    const { decisionId } = consume(context, presented, []);
    const attempt = newAttempt(context, presented, precondition, decisionId);
    saveAttempt(context, { id: nextId(context, attempts), onceKey }, attempt);
    return { attempt, next: "send" };
  });
}

function prepareAgain(
  context: LineageContext,
  presented: Presented & Payload,
  row: AttemptRow,
): Order | Denial {
  const { lease, caller, callId } = presented;
  if (!isPayloadOf(row.attempt, presented)) {
    const detail = "The effect or the token differs from the one that was prepared.";
    return denyLease(context, "gate.denied", presented, { code: "effect_mismatch", detail });
  }
  const { state, sends } = row.attempt;
  // The same call asks again only if it never saw the answer that let it send.
  const lostAnswer =
    callId !== undefined && callId === lease.callId && caller.id === lease.consumedBy;
  const maySend =
    lostAnswer &&
    state === "prepared" &&
    sends < FENCING_LIMITS.sends &&
    !judge(context, presented, { again: true, fenced: true }).reason;
  if (!maySend) return { attempt: row.attempt, next: "none" };
  const attempt = { ...row.attempt, sends: sends + 1, updatedAt: timestamp(context.now) };
  saveAttempt(context, row, attempt, "resent");
  return { attempt, next: "send" };
}

function newAttempt(
  context: LineageContext,
  presented: Presented & Input,
  precondition: BoundPrecondition,
  decisionId: string,
): Attempt {
  const { leaseId, lease, subject } = presented;
  const { artifact, closureDigest, effectDigest, target, operation, reference, expiresAt } =
    bindingOf(lease, subject);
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
    requestDigest: requestDigest(executeBody(addressed, presented)),
    precondition,
    state: "prepared",
    sends: 1,
    preparedAt: timestamp(context.now),
    updatedAt: timestamp(context.now),
  };
}
