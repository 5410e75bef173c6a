import { describe } from "./answers.ts";
import { jumpedBetween, restoresOf, survives } from "./journal.ts";
import { valueDigest } from "./oracle.ts";

const REVISION_KEPT_MS = 7 * 86_400_000;

/** Promise 6: what was acknowledged stays, until a deletion, a restore or a sweep that the manual allows. */
export function* nothingLost(run) {
  const listed = run.statuses.filter(({ call }) => call.stage === "recovered");
  for (const revision of run.revisions) {
    const { name, lineage, tick, closureDigest } = revision;
    const events = run.streams.get(lineage);
    const dropped = events.find(
      ({ type, data }) =>
        type === "artifacts.dropped" &&
        data.revisions.some((one) => one.closureDigest === closureDigest),
    );
    if (dropped) {
      const keptMs = dropped.time - finishedAt(revision, events) + 2 * run.clockErrorMs;
      if (keptMs < REVISION_KEPT_MS && !jumpedBetween(run, 0, dropped.tick))
        yield `${name} was dropped too early`;
    } else if (revision.artifact.id !== "last" && survives(run, lineage, tick, Infinity)) {
      if (!listed.some((one) => one.revision.name === name))
        yield `${name} is in history and gone from its lineage`;
    }
  }

  for (const seen of run.sightings) {
    const { call, owner, value, digest } = seen;
    if (!["getObservation", "read"].includes(call.call)) continue;
    if (value !== undefined && valueDigest(value) !== digest && seen.status !== "disputed")
      yield `${describe(call)} showed a value that is not its digest's`;
    if (value !== undefined || seen.status === "disputed" || seen.status === "revoked") continue;
    const sent = run.sightings.findLast(
      (other) =>
        other.owner === owner &&
        other.key === seen.key &&
        other.generation === seen.generation &&
        other.call.end < call.start &&
        other.call.input.value !== undefined &&
        valueDigest(other.call.input.value) === digest,
    )?.call;
    if (sent && restoresOf(run, owner, sent.start, call.end).length === 0)
      yield `${describe(call)} lacks the value that ${describe(sent)} brought`;
  }
}

function finishedAt({ artifact, expiresAt, mayBeStaleAt }, events) {
  const retired = events.find(
    ({ type, data }) =>
      type === "artifact.retired" &&
      data.artifact.id === artifact.id &&
      data.artifact.revision === artifact.revision,
  );
  return Math.min(mayBeStaleAt, retired?.time ?? Infinity, Date.parse(expiresAt) || Infinity);
}
