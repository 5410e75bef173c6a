import { isDeepStrictEqual } from "node:util";
import { describe } from "./answers.ts";

/** Promise 1: a lease is consumed at most once, and only on its own terms. */
export function* singleUse({ allows, passes, commits }) {
  const firstAllow = new Map();
  for (const { call } of allows.filter(({ call }) => call.answer?.allowed)) {
    const { answer, input } = call;
    if (call.leasedEffect && !isDeepStrictEqual(input.effect, call.leasedEffect)) {
      yield `${describe(call)} allowed another effect than the one leased`;
    }
    if (call.call === "validate") continue;
    const first = firstAllow.get(answer.leaseId);
    if (!first) firstAllow.set(answer.leaseId, call);
    else if (!isRetry(first, call)) yield `${describe(call)} used the lease of ${describe(first)}`;
  }

  for (const { event, where, leaseId, expiresAt, revision, before } of passes) {
    const onLease = (type) =>
      before.some((old) => old.type === type && old.data.leaseId === leaseId);
    const isRetired = before.some(
      ({ type, data }) =>
        type === "artifact.retired" && isDeepStrictEqual(data.artifact, revision?.artifact),
    );
    if (event.at >= expiresAt) yield `${where} came after its lease expired`;
    if (onLease("lease.revoked")) yield `${where} came after its lease was revoked`;
    if (isRetired) yield `${where} came after its revision was retired`;
    if (event.type !== "gate.allowed") continue;
    if (onLease("gate.allowed")) yield `${where} consumed a lease again`;
    if (isTaken(event.data.onceKey, before)) yield `${where} used a onceKey again`;
  }

  const attempts = commits.map(({ attemptId }) => attemptId);
  if (new Set(attempts).size < attempts.length) yield "the target ran one attempt twice";
}

function isRetry(first, second) {
  return (
    first.input.callId !== undefined &&
    first.input.callId === second.input.callId &&
    first.answer.decisionId === second.answer.decisionId &&
    second.answer.replayed
  );
}

function isTaken(onceKey, events) {
  if (onceKey === undefined) return false;
  const hadNoEffect = (decisionId) =>
    events.some(
      ({ type, data }) =>
        data.decisionId === decisionId &&
        (type === "attempt.not_committed" || data.outcome === "failed_no_effect"),
    );
  return events.some(
    ({ type, data }) =>
      type === "gate.allowed" && data.onceKey === onceKey && !hadNoEffect(data.decisionId),
  );
}
