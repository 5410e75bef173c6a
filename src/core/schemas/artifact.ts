import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { claimNote } from "./claim.ts";
import * as field from "./fields.ts";
import {
  checkNarrowing,
  difference,
  FAILURES,
  narrowingShape,
  narrowingSummary,
} from "./narrowing.ts";
import { observation, observationInput, suspectFact } from "./observation.ts";
import { token } from "./precondition.ts";

/** From least to most. */
export const COMPLETENESS = ["unknown", "declared", "observed"] as const;
export type Completeness = (typeof COMPLETENESS)[number];
export const STALE_ACTIONS = ["replan", "recompute", "block", "notify", "human"] as const;
export const STATUSES = ["fresh", "suspect", "stale"] as const;
export type Status = (typeof STATUSES)[number];

export const revisionRef = z.strictObject({ id: field.key, revision: field.ordinal });
export type RevisionRef = z.infer<typeof revisionRef>;

const factPin = z
  .strictObject({
    source: field.name.optional(),
    incarnation: field.name.optional().describe("The source's incarnation when the fact was read."),
    key: field.key,
    generation: field.count.describe(
      "0 is what a source gives a reader that it cannot place. It is born stale.",
    ),
    required: z.boolean().optional(),
    ...narrowingShape,
  })
  .superRefine(checkNarrowing);
export type FactPin = z.infer<typeof factPin>;

const revisionPin = z.strictObject({
  artifact: field.key,
  revision: field.ordinal,
  required: z.boolean().optional(),
});
export type RevisionPin = z.infer<typeof revisionPin>;

export const dependency = z.union([factPin, revisionPin]).meta({ id: "Dependency" });
export type Dependency = z.infer<typeof dependency>;

export const effect = z.strictObject({
  effect: field.jsonValue,
  target: field.target,
  operation: field.label,
});
export type Effect = z.infer<typeof effect>;

export const listedEffect = effect.extend({
  token: token.optional().describe("Only a fenced lease with this token may run it."),
  onceKey: field.label.optional().describe("Only a lease with this onceKey may run it."),
});
export type ListedEffect = z.infer<typeof listedEffect>;

export const artifactInput = z
  .strictObject({
    id: field.key,
    kind: field.label,
    payload: field.jsonValue.optional(),
    payloadDigest: field.digestText
      .optional()
      .describe("Sent in place of a payload that the service should not hold."),
    dependencies: field.list(dependency, LIMITS.dependencies),
    completeness: z.enum(COMPLETENESS).optional(),
    action: z.enum(STALE_ACTIONS).optional(),
    effects: field.list(listedEffect, LIMITS.effects).optional(),
    expiresAt: field.time.optional(),
    expectedRevision: field.count.optional().describe("The latest revision so far, or 0 for none."),
  })
  .refine(({ payload, payloadDigest }) => payload !== undefined || payloadDigest !== undefined, {
    error: "is required, unless payloadDigest stands in its place",
    path: ["payload"],
  })
  .refine(({ payload, payloadDigest }) => payload === undefined || payloadDigest === undefined, {
    error: "must be left out beside payloadDigest, since even null is a payload",
    path: ["payload"],
  })
  .meta({ id: "ArtifactInput" });
export type ArtifactInput = z.infer<typeof artifactInput>;

/** One thing that moved: a fact, or an artifact that was superseded. */
export const change = z
  .object({
    reason: z.enum([
      "changed",
      "disputed",
      "revoked",
      "source_replaced",
      "read_differs",
      "superseded",
      "recovered",
      "moved",
    ]),
    source: z.string().optional(),
    key: z.string().optional(),
    pinnedVersion: z.string().optional(),
    pinnedGeneration: field.count.optional(),
    version: z.string().optional().describe("The version now, or the one that the caller read."),
    generation: field.ordinal.optional(),
    artifact: z.string().optional(),
    supersededBy: field.ordinal.optional(),
    narrowing: narrowingSummary.shape.narrowing,
    failure: z.enum(FAILURES).optional().describe("Why the narrow pin does not hold."),
    while: z.string().optional().describe("The narrow pin's condition. Shown as `diff` is."),
    diff: z
      .array(difference)
      .optional()
      .describe("Only for a key with `read` on the fact's home, and never stored."),
    diffTruncated: z.literal(true).optional(),
    claim: claimNote.optional(),
  })
  .meta({ id: "Change" });
export type Change = z.infer<typeof change>;

/** A dependency as pinned, with what it was and how it stands now. */
export const edge = z
  .union([
    z.object({
      source: z.string().optional(),
      key: z.string(),
      generation: field.count,
      required: z.boolean(),
      version: z.string().optional(),
      digest: z.string().optional(),
      ...narrowingSummary.shape,
      while: z.string().optional().describe("Only for a key with `read` on the fact's home."),
      status: z.enum(STATUSES),
    }),
    z.object({
      artifact: z.string(),
      revision: field.ordinal,
      required: z.boolean(),
      status: z.enum(STATUSES),
    }),
  ])
  .meta({ id: "Edge" });
export type Edge = z.infer<typeof edge>;

export const artifactSummary = z
  .object({
    ...revisionRef.shape,
    kind: z.string(),
    status: z.enum(STATUSES),
    completeness: z.enum(COMPLETENESS).describe("The least of its own and its required parents'."),
    action: z.enum(STALE_ACTIONS),
    payloadDigest: z.string(),
    closureDigest: z.string(),
    effectDigests: z.array(z.string()).optional(),
    publishedAt: field.time,
    expiresAt: field.time.optional(),
    retiredAt: field.time.optional(),
    staleSince: field.time.optional(),
    cause: change.optional().describe("What first made it stale."),
  })
  .meta({ id: "ArtifactSummary" });
export type ArtifactSummary = z.infer<typeof artifactSummary>;

export const artifact = z
  .object({
    ...artifactSummary.shape,
    payload: z.unknown().optional().describe("Left out if only its digest was published."),
    dependencies: z.array(edge),
    changed: z.array(change).optional(),
    suspect: z.array(suspectFact).optional(),
    path: z.array(revisionRef).optional().describe("From this revision towards its cause."),
  })
  .meta({ id: "Artifact" });
export type Artifact = z.infer<typeof artifact>;

const isShownOnly = (name: string) =>
  Object.hasOwn(artifact.shape, name) && !Object.hasOwn(revisionRef.shape, name);

/** Names a revision in a request. An artifact's other fields are dropped, and any others refused. */
export const givenRevision = z
  .preprocess(
    (given) =>
      typeof given === "object" && given !== null && !Array.isArray(given)
        ? Object.fromEntries(Object.entries(given).filter(([name]) => !isShownOnly(name)))
        : given,
    revisionRef,
  )
  .describe("Its id and revision, or the whole artifact as it was returned.");

export const publishAnswer = z.object({
  artifact: artifactSummary,
  staleCount: field.count,
  faulted: z.boolean(),
});
export type PublishAnswer = z.infer<typeof publishAnswer>;

export const batchInput = z
  .strictObject({
    observations: field.list(observationInput, LIMITS.batchItems).optional(),
    artifacts: field.list(artifactInput, LIMITS.batchItems).optional(),
  })
  .refine(
    (batch) =>
      (batch.observations?.length ?? 0) + (batch.artifacts?.length ?? 0) <= LIMITS.batchItems,
    `observations and artifacts together are more than the limit of ${LIMITS.batchItems} items`,
  );
export type BatchInput = z.infer<typeof batchInput>;

export const batchAnswer = z.object({
  observations: z.array(z.object({ ...observation.shape, changed: z.boolean() })),
  artifacts: z.array(artifactSummary),
  staleCount: field.count,
  faulted: z.boolean(),
});
export type BatchAnswer = z.infer<typeof batchAnswer>;

export const artifactQuery = field.pageQuery.extend({
  id: field.key
    .optional()
    .describe("List every revision of this artifact, not the latest of each."),
  kind: field.label.optional(),
  search: field.key
    .optional()
    .describe("Any part of the id, or of a claim's sentence. ASCII letters match in either case."),
});
export type ArtifactQuery = z.infer<typeof artifactQuery>;

export const artifactPage = z.object({
  artifacts: z.array(artifactSummary),
  next: field.nextPosition,
});
export type ArtifactPage = z.infer<typeof artifactPage>;

export const graphQuery = field.pageQuery.extend({
  around: field.key.optional().describe("Give the neighbourhood of this artifact, nearest first."),
  revision: field.numeral(field.ordinal).optional(),
  key: field.key.optional().describe("Give this fact, and the revisions that pin it."),
  source: field.name.optional().describe("With `key`: the fact's source."),
  order: z
    .enum(["oldest", "newest", "trouble"])
    .optional()
    .describe(
      "Which end the pages start from. `trouble` is one page: the whole lineage if it fits, " +
        "or else what is stale or suspect, or else the newest.",
    ),
});
export type GraphQuery = z.infer<typeof graphQuery>;

const tally = z.object({ fresh: field.count, suspect: field.count, stale: field.count });
export type Tally = z.infer<typeof tally>;

export const graphPage = z.object({
  artifacts: z.array(
    z.object({
      ...artifactSummary.shape,
      dependencies: z.array(edge),
      latest: z
        .object({ revision: field.ordinal, status: z.enum(STATUSES) })
        .optional()
        .describe("The artifact's latest revision, if this is an earlier one."),
    }),
  ),
  observations: z.array(observation),
  next: field.nextPosition,
  truncated: z.boolean().describe("Whether the lineage holds more than this answer."),
  tally: tally
    .optional()
    .describe(
      "With `order=trouble`, unless faulted: all the latest revisions that are not retired.",
    ),
});
export type GraphPage = z.infer<typeof graphPage>;

export const reconciliationQuery = field.pageQuery.extend({
  key: field.key.optional().describe("Only what a fact with this key made stale."),
  source: field.name.optional().describe("With `key`: only this source's fact."),
  around: field.key
    .optional()
    .describe("Only this artifact, what rests on it, and the stale inputs of those."),
  revision: field
    .numeral(field.ordinal)
    .optional()
    .describe("With `around`. Left out, the latest."),
});
export type ReconciliationQuery = z.infer<typeof reconciliationQuery>;

export const reconciliation = z.object({
  items: z.array(
    z.object({
      artifact: revisionRef,
      kind: z.string(),
      action: z.enum(STALE_ACTIONS),
      reason: z.string(),
      cause: change,
      path: z.array(revisionRef).describe("From this revision towards its cause."),
      pathTruncated: z.boolean(),
      canCarryForward: z.boolean(),
    }),
  ),
  reusable: z.array(revisionRef),
  faulted: z.boolean().describe("If true, the plan may be incomplete until recovery has run."),
  next: field.nextPosition,
});
export type Reconciliation = z.infer<typeof reconciliation>;
