import { describe } from "./answers.ts";
import { settledAgainst } from "./settled-changes.ts";

/** Promise 3: a change makes stale exactly what required it. */
export function* exactStaleness(run) {
  const knownStale = new Map();
  for (const { call, revision, status } of run.statuses) {
    const told = `${describe(call)} called ${revision.name} ${status}`;
    const hasMoved = revision.staleAt <= call.endAt + run.clockErrorMs;
    if (status === "stale") {
      if (!hasMoved) yield `${told}, though nothing that it requires had moved`;
      knownStale.set(revision, Math.min(knownStale.get(revision) ?? Infinity, call.end));
    } else if (knownStale.get(revision) < call.start) {
      yield `${told}, though it had been stale`;
    } else if (call.stage === "recovered" && hasMoved) {
      yield `${told}, though something that it requires had moved`;
    } else if (status === "fresh") {
      const outdated = settledAgainst(run, revision, call);
      if (outdated) yield `${told}, though ${outdated}`;
    }
  }

  // A refusal that says a fact never was as the caller read it would send that caller astray.
  for (const call of run.operations) {
    if (call.call === "publish" && call.refusal?.detail.includes("cannot have been read")) {
      yield `${describe(call)} was refused a pin that the service gave out: ${call.refusal.detail}`;
    }
  }
}
