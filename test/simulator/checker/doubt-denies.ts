import { describe } from "./answers.ts";
import { jumpedBetween, restoresOf } from "./journal.ts";
import { breaks, ownerOf } from "./model.ts";
import { statesDuring } from "./settled-changes.ts";

/** Promise 4: an unverified fact or a fault never allows, and a waiver covers only what it says. */
export function* doubtDenies(run) {
  const fresh = run.statuses.filter(({ status }) => status === "fresh");
  for (const { call, revision } of [...run.allows, ...fresh]) {
    const doubtful = [...revision.pins].find((pin) => {
      const states = statesDuring(run, pin, call).filter((state) => !breaks(pin, state, call.end));
      // With no state to hold on, the pin is a matter for the second promise.
      return (
        states.length > 0 &&
        !states.some((state) => mayBeVerified(run, state, call) || mayBeWaived(run, state, call))
      );
    });
    if (doubtful) yield `${describe(call)} passed ${revision.name} with ${doubtful.name} in doubt`;
  }

  for (const { event, where, leaseId, before } of run.passes) {
    const last = (type) => before.findLast((old) => type.test(old.type))?.tick ?? 0;
    const issued = before.find(({ data }) => data.leaseId === leaseId) ?? event;
    const faulted = last(/^lineage\.faulted/);
    if (faulted > last(/^lineage\.(recovered|deleted)/)) yield `${where} came during a fault`;
    else if (faulted > issued.tick) yield `${where} used a lease from before a fault`;
    const needsEvidence = ["revalidated", "fenced"].includes(event.data.assurance);
    if (needsEvidence && !event.data.evidence) yield `${where} had no evidence`;
  }

  for (const call of run.operations) {
    if (call.call === "waive" && call.answer && call.caller?.prefixes && call.input.source)
      yield `${describe(call)} waived a fact of a source that its key does not reach`;
  }
}

/** Whether any reading that was sent could have been in force at some moment of a call. */
function mayBeVerified(run, state, call) {
  const { operations, clockErrorMs, longestDelayMs } = run;
  const notBefore = earliestReading(run, state, call);
  return operations.some((write) => {
    const { owner, input, start, startAt } = write;
    if (write.call !== "observe" || owner !== state.owner || start > call.end) return false;
    if (input.key !== state.key || input.version !== state.version) return false;
    // A reading with no date counts from its arrival, and so does one that a jump left dated wrongly.
    const isDated = write.readAt !== undefined && !jumpedBetween(run, 0, call.end);
    const readAt = isDated ? write.readAt : startAt + longestDelayMs + clockErrorMs;
    const validUntil = (write.readAt ?? readAt) + (input.validForMs ?? Infinity);
    return readAt >= notBefore && validUntil + clockErrorMs > call.startAt;
  });
}

/** A settled suspicion voids the readings before it, and so do a settled later reading and a restore. */
function earliestReading(run, state, call) {
  const settled = run.sightings.filter(
    ({ owner, key, generation, settledFrom }) =>
      owner === state.owner &&
      key === state.key &&
      generation === state.generation &&
      settledFrom < call.start,
  );
  const dates = settled.flatMap(({ cause, suspectSince, observedAt, call: { end } }) => {
    const isSuspicion = cause === "unreachable" && suspectSince;
    if (!jumpedBetween(run, 0, end))
      return isSuspicion ? Date.parse(suspectSince) + 1 : Date.parse(observedAt);
    // The dates that the service shows are not true times any more, but those of the journal are.
    const raised = run.streams
      .get(state.owner)
      .find(({ data }) => data.key === state.key && data.suspectSince === suspectSince);
    return isSuspicion && raised ? raised.time - run.clockErrorMs : [];
  });
  const restores = restoresOf(run, state.owner, state.event.tick, call.start);
  return Math.max(...dates, ...restores.map(({ time }) => time - run.clockErrorMs));
}

/** Whether an admin's waiver of this state could have been in force at some moment of a call. */
function mayBeWaived(run, state, call) {
  if (call.answer?.assurance !== "declared") return false;
  const isAbout = ({ data }) => data.key === state.key && ownerOf(call.owner, data) === state.owner;
  const events = run.streams.get(call.owner);
  return events.some((granted) => {
    if (granted.type !== "waiver.granted" || !isAbout(granted) || granted.tick > call.end)
      return false;
    const lastsMs = Date.parse(granted.data.until) - granted.at + 2 * run.clockErrorMs;
    const hasEnded = events.some(
      (event) =>
        event.tick > granted.tick &&
        event.tick < call.start &&
        (/^lineage\.(restored|deleted)/.test(event.type) ||
          (isAbout(event) && /^(waiver\.ended|fact\.(?!suspect))/.test(event.type))),
    );
    const isInForce = !hasEnded && call.startAt < granted.time + lastsMs;
    return isInForce && !changeWasRefused(run, state, call);
  });
}

/** Whether a lineage had refused another version of its own fact, during the suspicion that still lasts. */
function changeWasRefused(run, state, call) {
  const events = run.streams
    .get(call.owner)
    .filter(({ type, data }) => /^(fact|lineage)\./.test(type) && !data.source)
    .filter(({ type, data }) => data.key === state.key || /restored|deleted/.test(type));
  return run.operations.some(({ owner, input, refusal, start, end }) => {
    if (owner !== state.owner || owner !== call.owner || end > call.start) return false;
    if (refusal?.code !== "generation_conflict" || input.key !== state.key) return false;
    if (!input.version || input.version === state.version) return false;
    const atStart = events.findLastIndex(({ tick }) => tick < start);
    const since = events.slice(Math.max(0, atStart));
    return since.every(({ type, tick }) => type === "fact.suspect" || tick > call.end);
  });
}
