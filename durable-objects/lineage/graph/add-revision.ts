import { revisionName } from "#core/describe.ts";
import { LIMITS } from "#core/limits.ts";
import { quote, Refusal } from "#core/problem.ts";
import { closureDigest, contentDigest, leastComplete } from "#core/revision.ts";
import { optionalTimestamp } from "#core/time.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import { inserter, saver } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { nextRevision } from "../facts/generation-floor.ts";
import { placeEdges } from "../pins/edges.ts";
import { isBroken } from "../pins/rows.ts";
import { stateOf, updateState } from "../state.ts";
import {
  artifacts,
  type ContentRow,
  contents,
  factEdges,
  payloads,
  revisionEdges,
  revisions,
} from "../tables.ts";
import { causesIn } from "./changes.ts";
import { supersede } from "./invalidate.ts";
import {
  contentOf,
  findArtifact,
  nextRevisionId,
  refOf,
  revisionById,
  storeCause,
} from "./rows.ts";
import { mayLackMark } from "./statuses.ts";
import { describePin, type Inputs } from "./views.ts";

const saveArtifact = saver(artifacts);
const insertRevision = inserter(revisions);
const insertContent = inserter(contents);
const insertPayload = inserter(payloads);
const insertFactEdge = inserter(factEdges);
const insertRevisionEdge = inserter(revisionEdges);

export interface Draft
  extends Pick<
    ContentRow,
    "kind" | "action" | "ownCompleteness" | "payloadDigest" | "effectDigests"
  > {
  artifact: string;
  /** In canonical form. */
  payload: string;
  expiresAt: number | null;
  inputs: Inputs;
  carriedFrom?: number;
  /** The publishers of the revision that it is carried forward from. Null if they are not known. */
  publishers?: ContentRow["publishers"];
}

/** Stores a revision, born stale if its pins are outdated, and supersedes the older ones if it differs. */
export function addRevision(
  context: LineageContext,
  draft: Draft,
): { id: number; staleCount: number } {
  requireOutboxRoom(context);
  const { artifact, payload, expiresAt } = draft;
  const edges = placeEdges(context, draft.inputs.facts);
  const inputs = { ...draft.inputs, facts: edges.flatMap(({ pins }) => pins) };
  const head = findArtifact(context, artifact) ?? {
    id: artifact,
    latest: 0,
    liveFrom: 1,
    liveContent: null,
  };
  const revision = nextRevision(context, head.latest);
  const content = contentDigest(draft.payloadDigest, draft.effectDigests);
  const required = inputs.parents.filter((parent) => parent.required).map((parent) => parent.row);

  const cause = causeAtBirth(context, inputs);
  const replaces = cause === null && head.liveContent !== null && head.liveContent !== content;
  const invalidation = replaces ? supersede(context, artifact, head.liveFrom, revision) : undefined;
  const undermined =
    invalidation && required.find((parent) => revisionById(context, parent.id).cause !== null);
  if (undermined) {
    throw new Refusal(
      "invalid_dependency",
      `${revisionName(refOf(undermined))} rests on an earlier revision of ${quote(artifact)}, which this one ` +
        "supersedes, so it would make itself stale. Send that dependency with required: false, or use a new id.",
    );
  }

  const id = nextRevisionId(context);
  const height = 1 + Math.max(0, ...required.map((parent) => parent.height));
  if (height > stateOf(context).height) updateState(context, { height });
  saveArtifact(context, {
    id: artifact,
    latest: revision,
    liveFrom: replaces ? revision : head.liveFrom,
    liveContent: cause === null ? content : head.liveContent,
  });
  insertRevision(context, { id, artifact, revision, cause, dormant: false, height, expiresAt });
  insertPayload(context, { id, payload });
  for (const { edge } of edges) insertFactEdge(context, { ...edge, child: id });
  const facts = inputs.facts.map((pin) => describePin(context, pin));
  const parents = inputs.parents.map(({ row, required }) => {
    insertRevisionEdge(context, { child: id, parent: row.id, required });
    return { row, required, content: contentOf(context, row) };
  });

  const requiredFacts = facts.filter((fact) => fact.required);
  const requiredContents = parents
    .filter((parent) => parent.required)
    .map((parent) => parent.content);
  const derived = {
    completeness: leastComplete([
      draft.ownCompleteness,
      ...requiredContents.map((parent) => parent.completeness),
    ]),
    closureDigest: closureDigest({
      lineage: context.name,
      id: artifact,
      revision,
      contentDigest: content,
      facts: requiredFacts.map((fact) => ({
        source: fact.source ?? null,
        key: fact.key,
        generation: fact.generation,
        digest: fact.digest ?? null,
        narrowing: fact.narrowing,
      })),
      parents: requiredContents.map((parent) => parent.closureDigest),
    }),
  };
  const sources = distinctSources([
    ...requiredFacts.flatMap((fact) => fact.source ?? []),
    ...requiredContents.flatMap((parent) => parent.sources ?? []),
  ]);
  const { kind, action, ownCompleteness, payloadDigest, effectDigests } = draft;
  insertContent(context, {
    id,
    kind,
    action,
    ownCompleteness,
    payloadDigest,
    effectDigests,
    ...derived,
    sources,
    narrow:
      [
        ...requiredFacts.map((fact) => fact.narrowing),
        ...requiredContents.map((parent) => parent.narrow),
      ].some(Boolean) || null,
    publishedAt: context.now,
    publishers: publishersOf(context, draft),
  });

  context.record(
    "artifact.published",
    {
      artifact: { id: artifact, revision },
      kind,
      action,
      payloadDigest,
      ...derived,
      effectDigests: effectDigests ?? undefined,
      expiresAt: optionalTimestamp(expiresAt),
      dependencies: [
        ...facts,
        ...parents.map(({ row, required, content }) => ({
          artifact: row.artifact,
          revision: row.revision,
          required,
          closureDigest: content.closureDigest,
        })),
      ],
      bornStale: cause !== null || undefined,
      carriedFrom: draft.carriedFrom,
      ...invalidation?.summary,
    },
    { subject: derived.closureDigest },
  );
  invalidation?.faultOnOverflow();
  return { id, staleCount: invalidation?.summary.staleCount ?? 0 };
}

/** Carrying a revision forward must not let its first publisher approve it. */
function publishersOf({ actor }: LineageContext, { publishers = [] }: Draft) {
  return publishers && [...publishers.filter(({ id }) => id !== actor.id), actor];
}

function causeAtBirth(context: LineageContext, inputs: Inputs): number | null {
  const pin = inputs.facts.find((pin) => pin.required && isBroken(pin));
  if (pin) {
    const narrowing = pin.row?.narrowing || null;
    return storeCause(context, { fact: pin.fact.id, generation: pin.generation, narrowing });
  }
  for (const { row, required } of inputs.parents) {
    if (!required) continue;
    if (row.cause !== null) return row.cause;
    const [unmarked] = mayLackMark(context, row) ? causesIn(context, row.id, false) : [];
    if (unmarked) return storeCause(context, unmarked);
  }
  return null;
}

function distinctSources(names: string[]): string[] | null {
  const sources = [...new Set(names)];
  if (sources.length <= LIMITS.sourcesPerClosure) return sources.length > 0 ? sources : null;
  throw new Refusal(
    "invalid_dependency",
    `dependencies: the revision would rest on more than the limit of ${LIMITS.sourcesPerClosure} sources.`,
  );
}
