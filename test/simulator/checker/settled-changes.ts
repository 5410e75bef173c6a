import { describe } from "./answers.ts";
import { isSpoiled } from "./model.ts";

/** Promise 2: once a change is settled, no gate that starts later allows what required the old fact. */
export function* settledChanges(run) {
  for (const { call, revision } of run.allows) {
    const outdated = settledAgainst(run, revision, call);
    if (outdated) yield `${describe(call)} allowed ${revision.name}, though ${outdated}`;
  }
  for (const { event, where, revision } of run.passes) {
    const old = [...(revision?.closure ?? [])].find((one) => one.superseded?.seq < event.seq);
    if (old) yield `${where} allowed ${revision.name}, though ${old.name} was superseded`;
  }
  for (const revision of run.revisions.values()) {
    if (revision.carriedFrom === undefined) continue;
    const from = `${revision.lineage}/${revision.artifact.id}@${revision.carriedFrom}`;
    if (contentsOf(revision) !== contentsOf(run.revisions.get(from))) {
      yield `${revision.name} was carried forward onto other content`;
    }
  }
}

const contentsOf = (revision) =>
  revision?.ownPins
    .map((pin) => `${pin?.owner}/${pin?.key} ${pin?.digest}`)
    .sort()
    .join();

/** Names a change to one of a revision's facts that had settled before a call started. */
export function settledAgainst({ sightings, operations }, revision, call) {
  for (const pin of revision.pins) {
    const seen = sightings.filter(({ owner, key }) => owner === pin.owner && key === pin.key);
    const change = seen.find(
      ({ settledFrom, generation, status }) =>
        settledFrom < call.start &&
        (generation > pin.generation || (generation === pin.generation && isSpoiled(status))),
    );
    if (change) return `${describe(change.call)} had shown ${pin.name} to be outdated`;

    const removal = operations.find(
      (other) =>
        other.call === "remove" &&
        other.owner === pin.owner &&
        other.answer?.settled &&
        other.end < call.start &&
        seen.some((one) => one.generation === pin.generation && one.call.end < other.start),
    );
    if (removal) return `${describe(removal)} had deleted ${pin.name}`;
  }
  return undefined;
}
