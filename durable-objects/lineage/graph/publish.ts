import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { canonicalJson, digestCanonical } from "#core/digest.ts";
import { listedDigest } from "#core/fencing/listed-effect.ts";
import { invalidField, quote, Refusal } from "#core/problem.ts";
import type { ArtifactInput, BatchAnswer, PublishAnswer } from "#core/schemas/artifact.ts";
import type { LineageContext } from "../context.ts";
import { applyObservation } from "../facts/observe.ts";
import { noteRefusedChanges } from "../facts/refused-changes.ts";
import { observationOf, requireFact } from "../facts/rows.ts";
import { underHolds } from "../holds/under-holds.ts";
import { ensureLineage, isFaulted } from "../state.ts";
import { addRevision } from "./add-revision.ts";
import { claimPublication } from "./publications.ts";
import { needsToPublish, resolvePins } from "./resolve-pins.ts";
import { findArtifact, revisionById } from "./rows.ts";
import { statusesOf } from "./statuses.ts";
import { summariesOf, summaryOf } from "./views.ts";

export function publish(
  context: LineageContext,
  { artifact, idempotencyKey }: InputOf<LineageCalls["publish"]>,
  caller: Caller,
): Promise<PublishAnswer> {
  return underHolds(
    context,
    caller,
    () => needsToPublish(context, [artifact]),
    () => {
      ensureLineage(context);
      const { firstRevision, repeated } = claimPublication(context, idempotencyKey, artifact);
      return publishAnswer(context, firstRevision, repeated ? 0 : applyArtifact(context, artifact));
    },
  );
}

export function publishAnswer(
  context: LineageContext,
  id: number,
  staleCount: number,
): PublishAnswer {
  const row = revisionById(context, id);
  return {
    artifact: summaryOf(context, row, statusesOf(context, [row])(row)),
    staleCount,
    faulted: isFaulted(context),
  };
}

/** Observations first, then artifacts, each in the order given, and all or nothing. */
export async function batch(
  context: LineageContext,
  input: InputOf<LineageCalls["batch"]>,
  caller: Caller,
): Promise<BatchAnswer> {
  const { observations = [], artifacts = [] } = input.batch;
  if (observations.length + artifacts.length === 0)
    throw invalidField("observations", "a batch needs at least one observation or artifact");
  return underHolds(
    context,
    caller,
    () => needsToPublish(context, artifacts),
    () => {
      ensureLineage(context);
      const { firstRevision, repeated } = claimPublication(
        context,
        input.idempotencyKey,
        input.batch,
      );
      const observed = observations.map((item, index) =>
        repeated
          ? {
              observation: observationOf(context, requireFact(context, item)),
              changed: false,
              staleCount: 0,
            }
          : naming(`observations.${index}`, () => applyObservation(context, item)),
      );
      const superseded = repeated
        ? []
        : artifacts.map((item, index) =>
            naming(`artifacts.${index}`, () => applyArtifact(context, item)),
          );
      return {
        observations: observed.map(({ observation, changed }) => ({ ...observation, changed })),
        artifacts: summariesOf(
          context,
          artifacts.map((_, index) => revisionById(context, firstRevision + index)),
        ),
        staleCount: [...observed.map((item) => item.staleCount), ...superseded].reduce(
          (sum, count) => sum + count,
          0,
        ),
        faulted: isFaulted(context),
      };
    },
    () => noteRefusedChanges(context, observations, caller),
  );
}

/** Says which item of a batch was refused. */
function naming<T>(item: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.problem.code, `${item}: ${error.message}`, { ...error.problem, item });
  }
}

/** @returns How many revisions it superseded or made stale. */
function applyArtifact(context: LineageContext, input: ArtifactInput): number {
  const currentRevision = findArtifact(context, input.id)?.latest ?? 0;
  if ((input.expectedRevision ?? currentRevision) !== currentRevision) {
    throw new Refusal(
      "revision_conflict",
      `${quote(input.id)} is at revision ${currentRevision}, not ${input.expectedRevision}. Read it before publishing again.`,
      { currentRevision },
    );
  }
  const expiresAt = input.expiresAt === undefined ? null : Date.parse(input.expiresAt);
  if (expiresAt !== null && expiresAt <= context.now)
    throw invalidField("expiresAt", "has already passed");
  const payload = input.payloadDigest === undefined ? canonicalJson(input.payload) : "";
  return addRevision(context, {
    artifact: input.id,
    kind: input.kind,
    action: input.action ?? "replan",
    ownCompleteness: input.completeness ?? "declared",
    payload,
    payloadDigest: input.payloadDigest ?? digestCanonical("payload", payload),
    effectDigests: input.effects ? [...new Set(input.effects.map(listedDigest))].sort() : null,
    expiresAt,
    inputs: resolvePins(context, input),
  }).staleCount;
}
