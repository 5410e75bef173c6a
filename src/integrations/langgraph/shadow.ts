import { stopFor } from "./leasing.ts";
import { type Stop, shadowed } from "./result.ts";
import { boundTerms, goTo, type Run, referenceOf, stop } from "./run.ts";
import type { Update } from "./state.ts";

/**
 * Records what the gate says, and then runs the effect the caller's own way whatever it said. A
 * fenced send needs an allow, so none is made here.
 */
export async function shadow(run: Run): Promise<Update> {
  const { lineage, options, request, config } = run;
  // Shadow mode was switched off while the thread stood here.
  if (!options.shadow) return goTo(run, "approve");
  const terms = await boundTerms(run);
  if ("cause" in terms) return stop(run, terms);
  const { precondition, ...action } = terms;
  const { token, reads } = await options.reread(request, config);
  const { artifact } = request;
  const reference = referenceOf(run);
  const decision = await lineage.gate({ ...action, artifact, reads, reference, shadow: true });
  const report = async (outcome: "done" | "unknown") => {
    // A report that fails must not make LangGraph run this node, and so the effect, again.
    if (decision.allowed) await lineage.leases.report(decision.leaseId, outcome).catch(() => {});
  };
  try {
    await options.shadow(action, request, config);
  } catch (error) {
    await report("unknown");
    throw error;
  }
  await report("done");
  const moved: Stop | undefined =
    token === precondition.token ? undefined : { cause: "token_moved" };
  return {
    fencedResult: shadowed(decision.decisionId, decision.allowed ? moved : stopFor(decision)),
  };
}
