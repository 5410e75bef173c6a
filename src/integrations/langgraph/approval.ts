import type * as z from "zod";
import { StillholdsError } from "#client/error.ts";
import { randomId } from "#client/transport.ts";
import { effectDigest } from "#core/digest.ts";
import { isListed } from "#core/fencing/listed-effect.ts";
import { tokenDigest } from "#core/fencing/wire.ts";
import { Refusal } from "#core/problem.ts";
import type { Artifact } from "#core/schemas/artifact.ts";
import { validate } from "#core/validate.ts";
import { withdraw } from "./leasing.ts";
import type { FencedRequest } from "./progress.ts";
import { type Progress, requestSchema } from "./progress.ts";
import { askApproval } from "./prompt.ts";
import { FORMAT, type Stop } from "./result.ts";
import { boundTerms, goTo, lookUp, type Run, stop, type Terms } from "./run.ts";
import type { Update } from "./state.ts";

const unplacedSchema = requestSchema.partial({ lineage: true });

function parse<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  try {
    return validate(schema, given, "it");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new StillholdsError("invalid_request", `fencedRequest is not valid. ${error.message}`);
  }
}

async function requestOf(
  given: unknown,
  { options, config }: Pick<Run, "options" | "config">,
): Promise<FencedRequest> {
  if (!options.lineage) return parse(requestSchema, given);
  const { lineage: named, ...request } = parse(unplacedSchema, given);
  const lineage = await options.lineage(request, config);
  if (named === undefined || named === lineage)
    return parse(requestSchema, { ...request, lineage });
  throw new StillholdsError(
    "invalid_request",
    `fencedRequest names the lineage ${named}, but its effect belongs in ${lineage}. Leave the name out.`,
  );
}

/** Fixes, as digests, what is about to be put up for approval. */
export async function bind(
  given: unknown,
  { options, config }: Pick<Run, "options" | "config">,
): Promise<Update> {
  const request = await requestOf(given, { options, config });
  const start = { options, config, request, lineage: options.stillholds.lineage(request.lineage) };
  const { digests } = await lookUp(start);
  const { closureDigest } = await start.lineage.artifacts.get(request.artifact);
  const progress: Progress = {
    format: FORMAT,
    runId: randomId(),
    next: "approve",
    closureDigest,
    ...digests,
    round: 0,
  };
  const bound = goTo({ ...start, progress }, "approve");
  return options.lineage ? { ...bound, fencedRequest: request } : bound;
}

/** Nobody is asked about an effect that can never run. A suspect fact may clear, so it is left to the lease. */
function objection(artifact: Artifact, progress: Progress): Stop | undefined {
  if (artifact.closureDigest !== progress.closureDigest) return { cause: "closure_mismatch" };
  if (artifact.status === "stale") return { cause: "artifact_stale", changed: artifact.changed };
  if (artifact.retiredAt) return { cause: "artifact_retired" };
  if (artifact.completeness !== "observed") return { cause: "completeness_insufficient" };
  return undefined;
}

function lists({ effectDigests }: Artifact, terms: Terms): boolean {
  const precondition = { tokenDigest: tokenDigest(terms.precondition.token) };
  const lease = { effectDigest: effectDigest(terms), onceKey: terms.onceKey, precondition };
  return effectDigests === undefined || isListed(effectDigests, lease);
}

/** LangGraph runs this from the top again when the answer comes, so the checks run on both sides of the pause. */
export async function approve(run: Run): Promise<Update> {
  if (run.options.shadow) return approveInShadow(run);
  const artifact = await run.lineage.artifacts.get(run.request.artifact);
  const why = objection(artifact, run.progress);
  if (why) return stop(run, why);
  const terms = await boundTerms(run);
  if ("cause" in terms) return stop(run, terms);
  if (!lists(artifact, terms)) return stop(run, { cause: "effect_not_authorized" });
  if (run.options.approval) return goTo(run, "wait");

  const approved = askApproval(run);
  if (approved === undefined) return goTo(run, "approve", { askAgain: true });
  if (approved) return goTo(run, "reread");
  await withdraw(run, terms);
  return stop(run, { cause: "approval_declined" });
}

/** The gate's objections stop nothing here. A person's no to the interrupt still does. */
async function approveInShadow(run: Run): Promise<Update> {
  const approved = run.options.approval ? true : askApproval(run);
  if (approved === undefined) return goTo(run, "approve", { askAgain: true });
  return approved ? goTo(run, "shadow") : stop(run, { cause: "approval_declined" });
}
