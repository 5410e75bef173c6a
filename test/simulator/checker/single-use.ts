import { isDeepStrictEqual } from "node:util";
import { describe } from "./answers.ts";
import { jumpedBetween } from "./journal.ts";
import { bareKey, isRuleKey, wasFreed } from "./uses.ts";

const DAY_MS = 86_400_000;

/** Promise 1: a lease is consumed at most once, and only on its own terms. */
export function* singleUse(run) {
  const { allows, passes, commits } = run;
  const firstAllow = new Map();
  for (const { call } of allows.filter(({ call }) => call.answer?.allowed)) {
    const { answer, input } = call;
    if (call.leasedEffect && !isDeepStrictEqual(input.effect, call.leasedEffect)) {
      yield `${describe(call)} allowed another effect than the one leased`;
    }
    if (call.call === "validate") continue;
    const first = firstAllow.get(answer.leaseId);
    if (!first) firstAllow.set(answer.leaseId, call);
    else if (!isRepeat(first, call)) yield `${describe(call)} used the lease of ${describe(first)}`;
  }

  for (const { event, where, leaseId, expiresAt, revision, before, remembered } of passes) {
    const onLease = (type) =>
      before.some((old) => old.type === type && old.data.leaseId === leaseId);
    const isRetired = remembered.some(
      ({ type, data }) =>
        type === "artifact.retired" && isDeepStrictEqual(data.artifact, revision?.artifact),
    );
    const issued = before.find(({ data }) => data.leaseId === leaseId) ?? event;
    // By true time too, so that no wrong clock makes a lease last longer.
    const isOverdue = event.time - issued.time > expiresAt - issued.at + 2 * run.clockErrorMs;
    if ((event.at >= expiresAt || isOverdue) && event.type !== "gate.retried")
      yield `${where} came after its lease expired`;
    if (onLease("lease.revoked")) yield `${where} came after its lease was revoked`;
    if (wasOpenAtRevocation(leaseId, before)) yield `${where} came after all leases were revoked`;
    if (isRetired) yield `${where} came after its revision was retired`;
    if (event.type !== "gate.allowed") continue;
    const { onceKey } = event.data;
    if (onLease("gate.allowed")) yield `${where} consumed a lease again`;
    if (onceKey && isTaken(run, onceKey, { before, remembered }))
      yield `${where} used a onceKey again`;
  }

  yield* repeatedRequests(run);
  yield* lateResends(run);

  const attempts = commits.map(({ attemptId }) => attemptId);
  if (new Set(attempts).size < attempts.length) yield "the target ran one attempt twice";
}

function wasOpenAtRevocation(leaseId, before) {
  let isOpen = false;
  for (const { type, data } of before) {
    if (type === "leases.revoked" && isOpen) return true;
    if (data.leaseId !== leaseId) continue;
    if (type === "lease.issued") isOpen = true;
    if (type === "gate.allowed") isOpen = false;
  }
  return false;
}

/** An ordinary target runs a request again if it arrives, two links later, after its key is forgotten. */
function* lateResends({ streams, adapters, longestDelayMs }) {
  for (const events of streams.values()) {
    for (const { data, time } of events.filter(({ type }) => type === "attempt.resent")) {
      const { id, precondition } = data.attempt;
      const { request, remembersForMs } = adapters[precondition.adapter];
      const first = events.find((event) => event.data.attempt?.id === id);
      if (request && time + 2 * longestDelayMs >= first.time + remembersForMs)
        yield `${id} was sent again when its target could have forgotten the key`;
    }
  }
}

/** An `Idempotency-Key` is one request for a day, even across a restore or a deletion. */
function* repeatedRequests(run) {
  const keyed = run.allows.filter(
    ({ call }) => call.call === "gateOnce" && call.input.idempotencyKey,
  );
  const firsts = new Map();
  for (const { call } of keyed) {
    const { decisionId } = call.answer;
    const { event } = run.passes.find((pass) => pass.event.data.decisionId === decisionId);
    const first = firsts.get(bareKey(call.input.idempotencyKey));
    firsts.set(bareKey(call.input.idempotencyKey), event);
    if (!first || first === event || first.forgottenAt < event.tick) continue;
    if (event.time - first.time < DAY_MS && !jumpedBetween(run, first.tick, event.tick))
      yield `${describe(call)} was allowed on an Idempotency-Key that had been used`;
  }
}

/** A replay of an answer that was lost, or a retry, whose terms are checked apart. */
function isRepeat(first, second) {
  const { answer } = first;
  if (answer.decisionId !== second.answer.decisionId) return false;
  const isSameCall = callNameOf(first) !== undefined && callNameOf(first) === callNameOf(second);
  return (isSameCall && second.answer.replayed) || answer.retries || second.answer.retries;
}

/** What makes two requests one call. On the one-call gate, a bare key does not. */
function callNameOf({ call, input: { callId, idempotencyKey } }) {
  const counts = idempotencyKey && (call !== "gateOnce" || idempotencyKey.startsWith('"'));
  return callId ?? (counts ? bareKey(idempotencyKey) : undefined);
}

function isTaken(run, onceKey, { before, remembered }) {
  const onOwnWord = !isRuleKey(onceKey);
  return remembered.some(
    (use) =>
      use.type === "gate.allowed" &&
      use.data.onceKey === onceKey &&
      !wasFreed(run, use, before, { onOwnWord }),
  );
}
