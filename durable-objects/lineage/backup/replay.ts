import * as z from "zod";
import { changeWasHeard, MOVED } from "#core/fact.ts";
import { attempt } from "#core/fencing/attempt.ts";
import { contentDigest } from "#core/revision.ts";
import { approvalRecord } from "#core/schemas/approval.ts";
import { revisionRef } from "#core/schemas/artifact.ts";
import { publication } from "#core/schemas/audit.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { type Observation, observation } from "#core/schemas/observation.ts";
import { nextId, saver } from "#platform/object/statements.ts";
import { recallApproval } from "../approvals/upkeep.ts";
import { recallAttempt } from "../attempts/protected-facts.ts";
import type { LineageContext } from "../context.ts";
import { leapPastGeneration, leapPastRevision, nextGeneration } from "../facts/generation-floor.ts";
import { findFact, observationOf } from "../facts/rows.ts";
import { storeFactWithoutEvent } from "../facts/store-fact.ts";
import { contentOf, findArtifact, findRevision } from "../graph/rows.ts";
import { breakOnMissedVersion } from "../pins/judge-pins.ts";
import { exists } from "../state.ts";
import { artifacts, facts, onceKeys } from "../tables.ts";

const saveOnceKey = saver(onceKeys);
const saveArtifact = saver(artifacts);

const allow = z.object({ decisionId: z.string(), onceKey: z.string().optional() });

/**
 * Takes from one missed event all that could turn an allow into a denial, and nothing that could do
 * the reverse: a onceKey that was freed stays used. Recovery then marks what has gone stale.
 */
export function replay(context: LineageContext, { type, at, data }: HistoryEvent): void {
  if (type === "gate.allowed") {
    const { onceKey, decisionId } = allow.parse(data);
    if (onceKey !== undefined) saveOnceKey(context, { onceKey, decisionId });
  } else if (type.startsWith("approval.")) {
    recallApproval(context, approvalRecord.parse(data.approval));
  } else if (type.startsWith("attempt.")) {
    recallAttempt(context, attempt.parse(data.attempt));
  } else if (type === "artifact.published") {
    replayPublication(context, publication.parse(data));
  } else if (type === "artifact.retired") {
    const { id, revision } = revisionRef.parse(data.artifact);
    context.sql.exec(
      "update revisions set retired_at = ? where artifact = ? and revision = ? and retired_at is null",
      Date.parse(at),
      id,
      revision,
    );
  } else if (type.startsWith("fact.")) {
    if (data.source === undefined) replayFact(context, observation.parse(data));
    if ((data.staleCount || data.brokeNarrowPin) && exists(context))
      breakOnMissedVersion(context, observation.parse(data));
  }
}

/** History holds no payload, so the revision is lost. Its number stays taken, and it still supersedes. */
function replayPublication(context: LineageContext, event: z.infer<typeof publication>): void {
  const { id, revision } = event.artifact;
  leapPastRevision(context, revision);
  const head = findArtifact(context, id) ?? { id, latest: 0, liveFrom: 1, liveContent: null };
  const content = contentDigest(event.payloadDigest, event.effectDigests ?? null);
  const differs = !event.bornStale && content !== head.liveContent;
  if (revision > head.latest) {
    const live = differs && { liveFrom: revision, liveContent: content };
    saveArtifact(context, { ...head, latest: revision, ...live });
    return;
  }
  const own = findRevision(context, event.artifact);
  // Equal closures do not settle it: the second of the two may have been born stale, and superseded nothing.
  const numberReused =
    (differs && revision >= head.liveFrom) ||
    (own && contentOf(context, own).closureDigest !== event.closureDigest);
  // Two different revisions got this number. A caller could mean either, so both are superseded.
  if (numberReused)
    saveArtifact(context, { ...head, liveFrom: head.latest + 1, liveContent: null });
}

function replayFact(context: LineageContext, seen: Observation): void {
  leapPastGeneration(context, seen.generation);
  if (!exists(context)) return;
  const own = findFact(context, seen);
  if (own && own.generation > seen.generation) return;
  const unusable = seen.status === "disputed" || seen.status === "revoked";
  const numberReused = own?.generation === seen.generation;
  if (numberReused && own.version === seen.version && own.digest === seen.digest) {
    if (changeWasHeard(seen) && own.state === "suspect" && own.cause !== MOVED)
      storeFactWithoutEvent(context, own, { ...own, cause: seen.cause ?? null, waiver: null });
    if (!unusable || own.state === seen.status) return;
  }
  const observedAt = Date.parse(seen.observedAt);
  const fact = {
    id: own?.id ?? nextId(context, facts),
    source: "",
    key: seen.key,
    version: seen.version,
    digest: seen.digest,
    generation: numberReused ? nextGeneration(context, seen.generation) : seen.generation,
    state: unusable ? seen.status : ("suspect" as const),
    observedAt,
    validForMs: seen.validUntil
      ? Date.parse(seen.validUntil) - observedAt
      : (own?.validForMs ?? null),
    doubtAt: unusable ? null : context.now,
    cause: unusable ? (seen.cause ?? null) : "It was taken from history, and not read since.",
    stamp: 0,
    replaced: false,
    waiver: null,
  };
  storeFactWithoutEvent(context, own, fact);
  if (numberReused) context.record("fact.changed", observationOf(context, fact));
}
