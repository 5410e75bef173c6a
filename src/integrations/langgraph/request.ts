// How both graphs take a request in.

import type * as z from "zod";
import { StillholdsError } from "#client/error.ts";
import { randomId } from "#client/transport.ts";
import { Refusal } from "#core/problem.ts";
import type { Artifact } from "#core/schemas/artifact.ts";
import { validate } from "#core/validate.ts";
import type { AnyRun } from "./context.ts";
import { type FencedRequest, type Progress, requestSchema } from "./progress.ts";
import { FORMAT, type Stop } from "./result.ts";

const unplacedSchema = requestSchema.partial({ lineage: true });

function parse<Schema extends z.ZodType>(
  channel: string,
  schema: Schema,
  given: unknown,
): z.output<Schema> {
  try {
    return validate(schema, given, "it");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new StillholdsError("invalid_request", `${channel} is not valid. ${error.message}`);
  }
}

/** The request that was written to this channel, with its lineage. */
export async function requestOf(
  channel: string,
  given: unknown,
  { options, config }: Pick<AnyRun, "options" | "config">,
): Promise<FencedRequest> {
  if (!options.lineage) return parse(channel, requestSchema, given);
  const { lineage: named, ...request } = parse(channel, unplacedSchema, given);
  const lineage = await options.lineage(request, config);
  if (named === undefined || named === lineage)
    return parse(channel, requestSchema, { ...request, lineage });
  throw new StillholdsError(
    "invalid_request",
    `${channel} names the lineage ${named}, but its effect belongs in ${lineage}. Leave the name out.`,
  );
}

export async function firstProgress(
  { lineage, request }: Pick<AnyRun, "lineage" | "request">,
  digests: Pick<Progress, "effectDigest" | "termsDigest">,
): Promise<Progress> {
  const { closureDigest } = await lineage.artifacts.get(request.artifact);
  return {
    format: FORMAT,
    runId: randomId(),
    next: "approve",
    closureDigest,
    ...digests,
    round: 0,
  };
}

/** Nobody is asked about an effect that can never run. A suspect fact may clear, so it is left to the gate. */
export function objection(artifact: Artifact, progress: Progress): Stop | undefined {
  if (artifact.closureDigest !== progress.closureDigest) return { cause: "closure_mismatch" };
  if (artifact.status === "stale") return { cause: "artifact_stale", changed: artifact.changed };
  if (artifact.retiredAt) return { cause: "artifact_retired" };
  return undefined;
}
