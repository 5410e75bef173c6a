import { revisionName } from "./model.ts";

const PASSES = ["gate.allowed", "gate.replayed", "validation.passed", "attempt.resent"];

export const describe = ({ call, owner, start }) => `${call} (call ${start}, to ${owner})`;

/** The calls that let an effect happen, each with the revision that it rested on. */
export function allowsIn({ operations }, { revisions }) {
  return operations
    .filter(({ answer, sent }) => answer?.allowed || answer?.next === "send" || sent)
    .map((call) => ({ call, revision: revisions.get(revisionName(call.owner, call.artifact)) }))
    .filter(({ revision }) => revision);
}

/** Everything that a client was told about a revision's status. */
export function statusesIn({ operations }, { revisions }) {
  return operations
    .flatMap((call) => {
      const { answer = {} } = call;
      const moved = answer.changed?.some?.(({ reason }) => reason !== "read_differs");
      if (moved) return { call, artifact: call.artifact, status: "stale" };
      const shown = answer.artifacts ?? (answer.artifact ? [answer.artifact] : []);
      return shown.map((artifact) => ({ call, artifact, status: artifact.status }));
    })
    .map((told) => ({
      ...told,
      revision: revisions.get(revisionName(told.call.owner, told.artifact)),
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

/** The passes in each lineage's history, each with all that came before it there. */
export function passesIn({ streams, revisions }) {
  return [...streams].flatMap(([lineage, events]) =>
    events.flatMap((event, index) => {
      if (!PASSES.includes(event.type)) return [];
      const { leaseId, artifact, expiresAt, deadline } = event.data.attempt ?? event.data;
      return {
        event,
        where: `${event.type} (event ${event.seq} of ${lineage})`,
        leaseId,
        expiresAt: Date.parse(expiresAt ?? deadline),
        revision: revisions.get(revisionName(lineage, artifact)),
        before: events.slice(0, index),
      };
    }),
  );
}
