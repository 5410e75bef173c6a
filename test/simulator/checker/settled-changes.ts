import { describe } from "./answers.ts";
import { forgotBetween } from "./journal.ts";
import { breaks, ownerOf, statesFrom } from "./model.ts";
import { holds, valueDigest } from "./oracle.ts";

/** Promise 2: once a change is settled, no gate that starts later allows what required the old fact. */
export function* settledChanges(run) {
  for (const { call, revision } of run.allows) {
    const outdated = settledAgainst(run, revision, call) ?? readAgainst(run, revision, call);
    if (outdated) yield `${describe(call)} allowed ${revision.name}, though ${outdated}`;
  }
  for (const { event, where, revision } of run.passes) {
    const outdated = revision && knownAgainst(run, revision, event.tick);
    if (outdated) yield `${where} allowed ${revision.name}, though ${outdated}`;
  }

  // Whoever holds the number from before would be taken to mean the new thing.
  for (const states of run.facts.values()) {
    const again = states.find(
      (one, index) => states.findIndex(({ name }) => name === one.name) < index,
    );
    if (again) yield `${again.name} was given to two versions`;
  }
  for (const { where, revision } of run.passes) {
    const isOther = (one) => one.name === revision.name && one.tick < revision.tick;
    const other = revision && run.revisions.find(isOther);
    if (other && other.closureDigest !== revision.closureDigest)
      yield `${where} allowed ${revision.name}, a number that another revision had before`;
  }
}

/** Names what a lineage had itself taken in by a tick, that makes one of its revisions stale. */
export function knownAgainst(run, revision, tick) {
  const counts = (event) => event.tick < tick && event.forgottenAt > tick;
  const old = [...revision.closure].find((one) => one.supersededBy.some(counts));
  if (old) return `${old.name} was superseded`;

  for (const pin of revision.pins) {
    const seen = run.streams
      .get(revision.lineage)
      .filter(({ type, data }) => type.startsWith("fact.") && data.key === pin.key)
      .filter((event) => ownerOf(revision.lineage, event.data) === pin.owner && counts(event));
    // A pin is judged on the version that is current at its publication, and on each after that.
    const atBirth = seen.findLastIndex((event) => event.tick < pin.since.tick);
    for (const event of seen.slice(Math.max(0, atBirth))) {
      const state = statesFrom(run, pin).find((one) => one.generation === event.data.generation);
      if (state && breaks(pin, state, tick))
        return `the lineage had seen ${state.name} break ${pin.name}`;
    }
  }
  return undefined;
}

/** Names a change to one of a revision's facts that had settled before a call started. */
export function settledAgainst(run, revision, call) {
  for (const pin of revision.pins) {
    const seen = run.sightings.filter(({ owner, key }) => owner === pin.owner && key === pin.key);
    const possible = statesDuring(run, pin, call);
    if (possible.every((state) => breaks(pin, state, call.end)))
      return `${possible[0].name} had settled, and ${pin.name} does not hold on it`;

    const removal = run.operations.find(
      (other) =>
        other.call === "remove" &&
        other.owner === pin.owner &&
        other.answer?.settled &&
        other.end < call.start &&
        seen.some((one) => one.generation === pin.read.generation && one.call.end < other.start),
    );
    if (removal) return `${describe(removal)} had deleted ${pin.name}`;
  }
  return undefined;
}

/** The states of a pin's fact that a call may go by: the last one that had settled, and any after it. */
export function statesDuring(run, pin, call) {
  const isSettled = (state) =>
    run.sightings.some(
      ({ owner, key, generation, settledFrom, call: { start } }) =>
        generation === state.generation &&
        owner === pin.owner &&
        key === pin.key &&
        settledFrom < call.start &&
        !forgotBetween(run, owner, Math.min(start, state.event.tick), call.end),
    );
  const states = statesFrom(run, pin).filter(
    (state) => state === pin.read || state.event.tick < call.end,
  );
  return states.slice(Math.max(0, states.findLastIndex(isSettled)));
}

/** Names a read that the call brought, on which one of the revision's pins does not hold. */
function readAgainst(run, revision, call) {
  for (const read of call.input.reads ?? []) {
    const owner = ownerOf(call.owner, read);
    for (const pin of revision.pins) {
      if (pin.owner === owner && pin.key === read.key && !holdsOnRead(run, pin, read, call))
        return `it brought a read that ${pin.name} does not hold on`;
    }
  }
  return undefined;
}

function holdsOnRead(run, pin, { version, value }, call) {
  if (version !== undefined)
    return statesDuring(run, pin, call).some((state) => state.version === version);
  const isSame = valueDigest(value) === pin.first.digest;
  return isSame || (pin.narrowing !== undefined && holds(pin.narrowing, pin.first.value, value));
}
