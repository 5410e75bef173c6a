import { describe } from "./answers.ts";
import { forgotBetween, restoresOf } from "./journal.ts";
import { breaks, statesFrom } from "./model.ts";
import { knownAgainst, settledAgainst } from "./settled-changes.ts";

/** Promise 3: a change makes stale exactly what required it. */
export function* exactStaleness(run) {
  const knownStale = new Map();
  for (const { call, revision, status } of run.statuses) {
    const told = `${describe(call)} called ${revision.name} ${status}`;
    if (status === "stale") {
      if (revision.mayBeStaleAt > call.endAt)
        yield `${told}, though nothing that it requires had moved`;
      knownStale.set(revision, Math.min(knownStale.get(revision) ?? Infinity, call.end));
      continue;
    }
    const staleAt = knownStale.get(revision);
    if (staleAt < call.start && !mayHaveLostMark(run, call, staleAt, status))
      yield `${told}, though it had been stale`;
    const outdated =
      call.stage === "recovered"
        ? (knownAgainst(run, revision, call.start) ?? brokenAtEnd(run, revision, call))
        : status === "fresh" && settledAgainst(run, revision, call);
    if (outdated) yield `${told}, though ${outdated}`;
  }

  // A refusal that says a fact never was as the caller read it would send that caller astray.
  for (const call of run.operations) {
    if (call.call !== "publish" || !call.refusal?.detail.includes("cannot have been read"))
      continue;
    if (restoresOf(run, call.owner, 0, call.end).length === 0)
      yield `${describe(call)} was refused a pin that the service gave out: ${call.refusal.detail}`;
  }
}

/** A restored lineage is faulted, and calls suspect what it has yet to mark again. */
function mayHaveLostMark(run, { owner, end }, since, status) {
  const [restore] = restoresOf(run, owner, 0, end).slice(-1);
  if (!restore) return false;
  return status === "suspect" || (forgotBetween(run, owner, 0, end) && restore.tick > since);
}

/** With everything settled, each pin must hold on the last state of its fact. */
function brokenAtEnd(run, { pins }, call) {
  const broken = [...pins].find((pin) => {
    const isGone = run.streams
      .get(pin.owner)
      .some(({ type, tick }) => type === "source.deleted" && tick > pin.read.event.tick);
    const last = statesFrom(run, pin).findLast(
      ({ event }) => event.tick < call.start && event.forgottenAt > call.start,
    );
    return isGone || (last && breaks(pin, last, call.end));
  });
  return broken && `${broken.name} does not hold`;
}
