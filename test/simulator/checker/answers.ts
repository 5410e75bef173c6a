import { revisionAt } from "./model.ts";

const PASSES = [
  "gate.allowed",
  "gate.replayed",
  "gate.retried",
  "validation.passed",
  "attempt.resent",
];

/** These deny one call, and say nothing of the revision's status. */
const NOT_STALE = ["read_differs", "moved"];

export const describe = ({ call, owner, start }) => `${call} (call ${start}, to ${owner})`;

/** The calls that let an effect happen, each with the revision that it rested on. */
export function allowsIn(run) {
  return run.operations
    .filter(({ answer, sent }) => answer?.allowed || answer?.next === "send" || sent)
    .map((call) => ({ call, revision: revisionAt(run, call.owner, call.artifact, call.end) }))
    .filter(({ revision }) => revision);
}

/** Everything that a client was told about a revision's status. */
export function statusesIn(run) {
  return run.operations
    .flatMap((call) => {
      const { answer = {} } = call;
      const moved = answer.changed?.some?.(({ reason }) => !NOT_STALE.includes(reason));
      if (moved) return { call, artifact: call.artifact, status: "stale" };
      const shown = answer.artifacts ?? (answer.artifact ? [answer.artifact] : []);
      return shown.map((artifact) => ({ call, artifact, status: artifact.status }));
    })
    .map((told) => ({
      ...told,
      revision: revisionAt(run, told.call.owner, told.artifact, told.call.end),
    }))
    .filter(({ revision }) => revision);
}

/** Every state of a fact that a client was shown, and the tick from which that was settled. */
export function sightingsIn({ operations }) {
  const settling = operations.filter(({ answer }) => answer?.settled);
  return operations.flatMap((call) => {
    const { answer = {}, owner } = call;
    const shown = answer.observations ?? (answer.observation ? [answer.observation] : []);
    if (shown.length === 0) return [];
    const atOnce = owner.startsWith("lineage/") || answer.settled;
    // A source answers "settled" only when every change before that call has settled too.
    const later = settling.filter((other) => other.owner === owner && other.start > call.end);
    const settledFrom = atOnce ? call.end : Math.min(...later.map(({ end }) => end));
    return shown.map((observation) => ({ ...observation, call, owner, settledFrom }));
  });
}

/** The passes in each lineage's history, each with all that came before it, and what of that still counts. */
export function passesIn(run) {
  return [...run.streams].flatMap(([lineage, events]) =>
    events.flatMap((event, index) => {
      if (!PASSES.includes(event.type)) return [];
      const { leaseId, artifact, expiresAt, deadline } = event.data.attempt ?? event.data;
      const before = events.slice(0, index);
      return {
        event,
        where: `${event.type} (event ${event.seq} of ${lineage})`,
        leaseId,
        expiresAt: Date.parse(expiresAt ?? deadline),
        revision: revisionAt(run, lineage, artifact, event.tick),
        before,
        remembered: before.filter(({ forgottenAt }) => forgottenAt > event.tick),
      };
    }),
  );
}
