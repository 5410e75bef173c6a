import { effectDigest } from "#core/digest.ts";
import { isListed } from "#core/fencing/listed-effect.ts";
import { tokenDigest } from "#core/fencing/wire.ts";
import type { Artifact } from "#core/schemas/artifact.ts";
import { firstUseOf } from "./first-use.ts";
import { withdraw } from "./leasing.ts";
import { askApproval } from "./prompt.ts";
import { firstProgress, objection, requestOf } from "./request.ts";
import { boundTerms, goTo, lookUp, type Run, stop, type Terms } from "./run.ts";
import type { Update } from "./state.ts";

/** Fixes, as digests, what is about to be put up for approval. */
export async function bind(
  given: unknown,
  { options, config }: Pick<Run, "options" | "config">,
): Promise<Update> {
  const request = await requestOf("fencedRequest", given, { options, config });
  const start = { options, config, request, lineage: options.stillholds.lineage(request.lineage) };
  const progress = await firstProgress(start, (await lookUp(start)).digests);
  const bound = goTo({ ...start, progress }, "approve");
  return options.lineage ? { ...bound, fencedRequest: request } : bound;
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
  if (artifact.completeness !== "observed")
    return stop(run, { cause: "completeness_insufficient" });
  const terms = await boundTerms(run);
  if ("cause" in terms) return stop(run, terms);
  if (!lists(artifact, terms)) return stop(run, { cause: "effect_not_authorized" });
  if ((await firstUseOf(run, terms.onceKey))?.outcome === "done")
    return stop(run, { cause: "effect_already_used" });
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
