import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { Decision } from "#core/schemas/lease.ts";
import type { LineageContext } from "../context.ts";
import { requireRevision } from "../graph/rows.ts";
import { underHolds } from "../holds/under-holds.ts";
import { draftLease, earlierLease, type RequestKey, termsOf } from "../leases/issue.ts";
import { consume, denyLease, judge, type Presented, present, recordAllow } from "./decide.ts";
import { needsToLease, subjectOf } from "./load.ts";

export function gate(
  context: LineageContext,
  input: InputOf<LineageCalls["gate"]>,
  caller: Caller,
): Promise<Decision> {
  return present(context, input, caller, (presented) => decide(context, presented));
}

export function validate(
  context: LineageContext,
  input: InputOf<LineageCalls["validate"]>,
  caller: Caller,
): Promise<Decision> {
  return present(context, input, caller, (presented) => {
    const { reason, waivers } = judge(context, presented);
    return reason
      ? denyLease(context, "validation.denied", presented, reason)
      : recordAllow(context, "validation.passed", presented, waivers);
  });
}

/** Acquires and consumes in one transaction. A denial leaves no lease behind. */
export function gateOnce(
  context: LineageContext,
  input: InputOf<LineageCalls["gateOnce"]>,
  caller: Caller,
): Promise<Decision> {
  const { effect, reads, callId, idempotencyKey } = input;
  let key: RequestKey | undefined;
  if (idempotencyKey !== undefined) key = { prefix: "key", given: idempotencyKey };
  else if (callId !== undefined) key = { prefix: `call/${caller.id}`, given: callId };

  return underHolds(
    context,
    caller,
    () => needsToLease(context, input.artifact),
    () => {
      const subject = subjectOf(context, requireRevision(context, input.artifact));
      const terms = termsOf(input, subject);
      const call = { subject, caller, effect, reads, callId };
      const earlier = earlierLease(context, key, terms);
      if (earlier) return decide(context, { ...call, lease: earlier });
      const draft = draftLease(context, subject, terms, { key, reads, denialType: "gate.denied" });
      return "allowed" in draft
        ? draft
        : consume(context, { ...call, lease: draft.lease }, draft.waivers);
    },
  );
}

function decide(context: LineageContext, presented: Presented): Decision {
  const { lease, caller, callId } = presented;
  // Once an outcome is reported, the allow is known to have arrived.
  const again =
    callId !== undefined &&
    callId === lease.callId &&
    caller.id === lease.consumedBy &&
    lease.outcome === null;
  const { reason, waivers } = judge(context, presented, { again });
  if (reason) return denyLease(context, "gate.denied", presented, reason);
  if (lease.decisionId === null) return consume(context, presented, waivers);
  return {
    ...recordAllow(context, "gate.replayed", presented, waivers, lease.decisionId),
    replayed: true,
  };
}
