import type { Session } from "../session.ts";
import type { Judgement } from "./judgement.ts";

/** Reports an allow's outcome, and retires a plan that the same call must not take up again. */
export async function reportOutcome(
  { log }: Session,
  judged: Judgement | undefined,
  outcome: "done" | "unknown" | "failed_no_effect",
): Promise<void> {
  if (!judged) return;
  const { lineage, artifact, decision, approval, changes } = judged;
  // A replayed allow had a first round, which the server has seen.
  const known = decision.allowed && decision.replayed && outcome !== "done" ? "unknown" : outcome;
  const spent = decision.allowed
    ? approval !== undefined
    : changes.length > 0 || approval?.state === "expired";
  try {
    if (decision.allowed) await lineage.leases.report(decision.leaseId, known);
    if (spent)
      await lineage.artifacts.retire(
        artifact,
        decision.allowed ? "The call has ended." : "The call must be made anew.",
      );
  } catch (error) {
    log(`The service could not be told how decision ${decision.decisionId} ended: ${error}`);
  }
}
