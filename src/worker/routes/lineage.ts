import * as z from "zod";
import { type Caller, requireReach } from "#core/access.ts";
import type { Calls } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { ArtifactInput } from "#core/schemas/artifact.ts";
import * as field from "#core/schemas/fields.ts";
import type { Env } from "#platform/env.ts";
import { callsTo, type ObjectClient } from "#platform/rpc.ts";

export const L = "/v1/lineages/{lineage}";

export const lineageParams = z.object({ lineage: field.name });
export const leaseParams = lineageParams.extend({ leaseId: field.label });
export const artifactParams = lineageParams.extend({ id: field.key });
export const revisionParams = artifactParams.extend({
  revision: z.union([field.numeral(field.ordinal), z.literal("latest")]),
});

/** The lineage that a request's path names. */
export function lineageOf<T extends Calls<T> = LineageCalls>(call: {
  env: Env;
  caller: Caller;
  params: { lineage: string };
}): ObjectClient<T> {
  return callsTo<T>(call.env, "lineage", call.params.lineage, call.caller);
}

/** A pin shows a source's fact to the lineage's readers, so the key must reach that source. */
export function requirePinnedSources(caller: Caller, artifacts: ArtifactInput[]): void {
  for (const pin of artifacts.flatMap((artifact) => artifact.dependencies)) {
    if ("source" in pin && pin.source !== undefined) requireReach(caller, pin.source);
  }
}
