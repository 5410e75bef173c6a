import * as z from "zod";
import { type Caller, mayRead, requireScope, requireVisible } from "#core/access.ts";
import type { Feature } from "#core/calls/call.ts";
import { factName } from "#core/describe.ts";
import { isNarrow } from "#core/narrowing/identity.ts";
import { quote, Refusal } from "#core/problem.ts";
import {
  type ArtifactInput,
  artifact,
  artifactInput,
  artifactPage,
  artifactQuery,
  artifactSummary,
  batchAnswer,
  batchInput,
  graphPage,
  graphQuery,
  publishAnswer,
  reconciliation,
  reconciliationQuery,
} from "#core/schemas/artifact.ts";
import { claimsInput, claimTexts } from "#core/schemas/claim.ts";
import * as field from "#core/schemas/fields.ts";
import { reasonInput } from "#core/schemas/lease.ts";
import { withVersion } from "#core/schemas/observation.ts";
import { LINEAGE, lineageOf, lineageParams } from "../http/lineage-path.ts";
import { type Route, route } from "../http/route.ts";

const artifactParams = lineageParams.extend({ id: field.key });
const revisionParams = artifactParams.extend({
  revision: z.union([field.numeral(field.ordinal), z.literal("latest")]),
});

export const artifactRoutes: Route[] = [
  route({
    id: "publish",
    method: "post",
    path: `${LINEAGE}/artifacts`,
    summary: "Publish a revision",
    access: "publish",
    params: lineageParams,
    idempotent: true,
    body: artifactInput,
    answer: publishAnswer,
    handle(call) {
      requirePinnedSources(call.caller, [call.body]);
      const feature = admitNarrowPins(call, [call.body]);
      return lineageOf(call)(
        "publish",
        {
          artifact: call.body,
          idempotencyKey: call.idempotencyKey,
        },
        feature,
      );
    },
  }),

  route({
    id: "batch",
    method: "post",
    path: `${LINEAGE}/batch`,
    summary: "Observe and publish in order, all or nothing, under the scope of each",
    access: "anyKey",
    params: lineageParams,
    idempotent: true,
    body: batchInput,
    answer: batchAnswer,
    handle(call) {
      const { caller, body } = call;
      if (body.observations?.length) requireScope(caller, "observe");
      if (body.artifacts?.length) requireScope(caller, "publish");
      requirePinnedSources(caller, body.artifacts ?? []);
      const feature = admitNarrowPins(call, body.artifacts ?? []);
      return lineageOf(call)(
        "batch",
        {
          batch: { ...body, observations: body.observations?.map(withVersion) },
          idempotencyKey: call.idempotencyKey,
        },
        feature,
      );
    },
  }),

  route({
    id: "listArtifacts",
    method: "get",
    path: `${LINEAGE}/artifacts`,
    summary: "List the latest revisions, or all of one artifact",
    access: "read",
    params: lineageParams,
    query: artifactQuery,
    answer: artifactPage,
    handle: (call) =>
      lineageOf(call)("listArtifacts", call.query, call.query.search ? "find" : undefined),
  }),

  route({
    id: "getArtifact",
    method: "get",
    path: `${LINEAGE}/artifacts/{id}/{revision}`,
    summary: "Read a revision, and why it is stale or suspect",
    access: "read",
    params: revisionParams,
    answer: z.object({ artifact }),
    handle: (call) => lineageOf(call)("getArtifact", call.params),
  }),

  route({
    id: "retire",
    method: "post",
    path: `${LINEAGE}/artifacts/{id}/{revision}/retire`,
    summary: "Retire a revision",
    access: "publish",
    params: revisionParams,
    idempotent: true,
    body: reasonInput,
    answer: z.object({ artifact: artifactSummary }),
    handle: (call) =>
      lineageOf(call)("retire", {
        ...call.params,
        ...call.body,
        idempotencyKey: call.idempotencyKey,
      }),
  }),

  route({
    id: "carryForward",
    method: "post",
    path: `${LINEAGE}/artifacts/{id}/carry-forward`,
    summary: "Publish the same payload again on inputs whose content is unchanged",
    access: "publish",
    params: artifactParams,
    idempotent: true,
    body: field.empty,
    answer: publishAnswer,
    handle: (call) =>
      lineageOf(call)("carryForward", { id: call.params.id, idempotencyKey: call.idempotencyKey }),
  }),

  route({
    id: "getGraph",
    method: "get",
    path: `${LINEAGE}/graph`,
    summary: "Read the graph by pages, or around one revision or fact",
    access: "read",
    params: lineageParams,
    query: graphQuery,
    answer: graphPage,
    handle(call) {
      const finds = call.query.key !== undefined || call.query.order === "trouble";
      return lineageOf(call)("graph", call.query, finds ? "find" : undefined);
    },
  }),

  route({
    id: "getReconciliation",
    method: "get",
    path: `${LINEAGE}/reconciliation`,
    summary: "Say what to redo, in order, and what can be kept",
    access: "read",
    params: lineageParams,
    query: reconciliationQuery,
    answer: reconciliation,
    handle(call) {
      const { around, key } = call.query;
      return lineageOf(call)("reconcile", call.query, around ? "find" : key ? "narrow" : undefined);
    },
  }),

  route({
    id: "readClaims",
    method: "post",
    path: `${LINEAGE}/claims/read`,
    summary: "Read the sentences of synced claims",
    access: "read",
    params: lineageParams,
    body: claimsInput,
    answer: claimTexts,
    handle: (call) => lineageOf(call)("readClaims", call.body),
  }),
];

/** A pin shows a source's fact to the lineage's readers, so that source must be one that the key may read. */
function requirePinnedSources(caller: Caller, artifacts: ArtifactInput[]): void {
  for (const pin of artifacts.flatMap((artifact) => artifact.dependencies)) {
    if ("source" in pin && pin.source !== undefined) requireVisible(caller, pin.source);
  }
}

/** A condition tells its author about a value, so narrowing a pin takes `read` on the fact's home. */
function admitNarrowPins(
  { caller, params }: { caller: Caller; params: { lineage: string } },
  artifacts: ArtifactInput[],
): Feature | undefined {
  const narrow = artifacts
    .flatMap((artifact) => artifact.dependencies)
    .flatMap((pin) => ("key" in pin && isNarrow(pin) ? pin : []));
  const hidden = narrow.find((pin) => !mayRead(caller, pin.source ?? params.lineage));
  if (!hidden) return narrow.length > 0 ? "narrow" : undefined;
  throw new Refusal(
    "forbidden",
    `Narrowing the pin on ${factName(hidden)} takes the scope read, which the key ${quote(caller.name)} ` +
      "lacks. Use a key that has it, or pin the whole fact.",
  );
}
