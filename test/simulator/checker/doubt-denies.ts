import { describe } from "./answers.ts";

/** Promise 4: an unverified fact or a fault never allows. */
export function* doubtDenies(run) {
  const fresh = run.statuses.filter(({ status }) => status === "fresh");
  for (const { call, revision } of [...run.allows, ...fresh]) {
    const doubtful = [...revision.pins].find((pin) => !mayBeVerified(run, pin, call));
    if (doubtful) yield `${describe(call)} passed ${revision.name} with ${doubtful.name} in doubt`;
  }

  for (const { event, where, leaseId, before } of run.passes) {
    const last = (type) => before.findLast((old) => old.type === type)?.seq ?? 0;
    const issued = before.find(({ data }) => data.leaseId === leaseId) ?? event;
    if (last("lineage.faulted") > last("lineage.recovered")) yield `${where} came during a fault`;
    else if (last("lineage.faulted") > issued.seq)
      yield `${where} used a lease from before a fault`;
    const needsEvidence = ["revalidated", "fenced"].includes(event.data.assurance);
    if (needsEvidence && !event.data.evidence) yield `${where} had no evidence`;
  }
}

/** Whether any reading that was sent could have been in force at some moment of a call. */
function mayBeVerified({ operations, sightings, clockErrorMs, longestDelayMs }, pin, call) {
  const settled = sightings.filter(
    ({ owner, key, generation, settledFrom }) =>
      owner === pin.owner &&
      key === pin.key &&
      generation === pin.generation &&
      settledFrom < call.start,
  );
  // A settled suspicion voids the readings before it, and so does a settled later reading.
  const notBefore = Math.max(
    ...settled.map(({ cause, suspectSince, observedAt }) =>
      cause === "unreachable" && suspectSince
        ? Date.parse(suspectSince) + 1
        : Date.parse(observedAt),
    ),
  );
  return operations.some(({ call: name, owner, input, start, startAt }) => {
    if (name !== "observe" || owner !== pin.owner || start > call.end) return false;
    if (input.key !== pin.key || input.version !== pin.version) return false;
    const readAt = input.observedAt
      ? Date.parse(input.observedAt)
      : startAt + longestDelayMs + clockErrorMs;
    const validUntil = readAt + (input.validForMs ?? Infinity);
    return readAt >= notBefore && validUntil + clockErrorMs > call.startAt;
  });
}
