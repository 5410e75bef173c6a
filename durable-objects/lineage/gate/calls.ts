import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { AFTER_BARE_KEY } from "#core/codes.ts";
import { type Idempotent, isQuoted, requestIdOf } from "#core/idempotency-key.ts";
import type { Decision } from "#core/schemas/lease.ts";
import type { LineageContext } from "../context.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { requireLease } from "../leases/rows.ts";
import type { Call } from "./case.ts";
import { decide } from "./decide.ts";
import { isSameCall, mayRetry } from "./gate-order.ts";
import {
  loadCase,
  loadEarlierUse,
  loadLease,
  loadRequest,
  loadRevision,
  type Presented,
} from "./load.ts";
import { confirm, consume, deny, replay, retry } from "./record.ts";

/** Gets the holds that a lease rests on, then runs `work` on it in one transaction. */
export function withLease<T>(
  context: LineageContext,
  leaseId: string,
  caller: Caller,
  work: (rows: Presented) => T,
): Promise<T> {
  const load = () => loadLease(context, requireLease(context, leaseId));
  return loadUnderHolds(context, caller, load, work);
}

/** What tells a repeat of a call from another call on the same lease. */
export function callIdOf({ callId, idempotencyKey }: Pick<Call, "callId"> & Idempotent) {
  return callId ?? requestIdOf("gate", idempotencyKey);
}

export function gate(
  context: LineageContext,
  input: InputOf<LineageCalls["gate"]>,
  caller: Caller,
): Promise<Decision> {
  const call = { ...input, callId: callIdOf(input), caller };
  return withLease(context, input.leaseId, caller, (rows) => gateLease(context, rows, call));
}

export function validate(
  context: LineageContext,
  input: InputOf<LineageCalls["validate"]>,
  caller: Caller,
): Promise<Decision> {
  return withLease(context, input.leaseId, caller, (rows) => {
    const verdict = decide(loadCase(context, "validate", rows, { ...input, caller }));
    return verdict.reason ? deny(context, verdict) : confirm(context, verdict);
  });
}

/** Acquires and consumes in one transaction. A denial leaves no lease behind. */
export function gateOnce(
  context: LineageContext,
  input: InputOf<LineageCalls["gateOnce"]>,
  caller: Caller,
): Promise<Decision> {
  const { effect, reads, deduplicatesForMs, shadow, idempotencyKey = "" } = input;
  // Programs rely on a bare key being allowed once here, like a short-lived onceKey.
  const callId = isQuoted(idempotencyKey) ? callIdOf(input) : input.callId;
  const call = { caller, effect, reads, callId, deduplicatesForMs, shadow };
  const load = () => loadRevision(context, input.artifact);
  return loadUnderHolds(context, caller, load, (subject) => {
    const rows = loadRequest(context, subject, input, call);
    if (rows.lease) {
      const repeat = gateLease(context, rows, call);
      const isBare = !repeat.allowed && repeat.code === "lease_consumed" && callId === undefined;
      return isBare ? { ...repeat, next: AFTER_BARE_KEY } : repeat;
    }
    const verdict = decide(loadCase(context, "gateOnce", rows, call));
    if (!verdict.reason) return consume(context, verdict);
    // What holds the onceKey or the approval may be an earlier try of this very effect.
    const earlier = loadEarlierUse(context, verdict.failed, verdict.reason.usedBy);
    const isRetry = earlier && mayRetry(earlier.lease, call, context.now);
    return isRetry ? retryLease(context, earlier, call) : deny(context, verdict);
  });
}

function gateLease(context: LineageContext, rows: Presented, call: Call): Decision {
  if (rows.lease.decisionId === null) {
    const verdict = decide(loadCase(context, "gate", rows, call));
    return verdict.reason ? deny(context, verdict) : consume(context, verdict);
  }
  if (!isSameCall(rows.lease, call) && mayRetry(rows.lease, call, context.now))
    return retryLease(context, rows, call);
  const verdict = decide(loadCase(context, "replay", rows, call));
  return verdict.reason ? deny(context, verdict) : replay(context, verdict);
}

function retryLease(context: LineageContext, rows: Presented, call: Call): Decision {
  const verdict = decide(loadCase(context, "retry", rows, call));
  return verdict.reason ? deny(context, verdict) : retry(context, verdict);
}
