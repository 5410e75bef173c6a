import { hasCode } from "#client/has-code.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import type { Outcome } from "#core/schemas/lease.ts";
import type { AnyRun } from "./context.ts";
import { type FirstUse, type Stop, type Stopped, stopped } from "./result.ts";

const OUTCOMES: Partial<Record<Attempt["state"], Outcome>> = {
  committed: "done",
  not_committed: "failed_no_effect",
};

/** The decision that holds this onceKey, and what came of it. */
export async function firstUseOf(run: AnyRun, onceKey: string): Promise<FirstUse | undefined> {
  const usedBy = await run.lineage.leases.usedBy(onceKey).catch((error) => {
    // A service of an earlier release cannot say.
    if (!hasCode(error, "route_not_found")) throw error;
  });
  if (!usedBy) return undefined;
  try {
    const { decision, attempt, ...signed } =
      await run.options.stillholds.operations.explain(usedBy);
    return {
      usedBy,
      outcome: (attempt ? OUTCOMES[attempt.state] : decision.reported?.outcome) ?? "unknown",
      sameEffect: decision.effectDigest === run.progress.effectDigest,
      attemptId: attempt?.id,
      receipt: signed.receipt,
      attestation: signed.attestation,
    };
  } catch (error) {
    if (!hasCode(error, "decision_not_found")) throw error;
    return { usedBy, outcome: "unknown" };
  }
}

/**
 * An effect changes the facts that its own plan rests on. So before a run says that they have changed
 * and the work must be planned again, it looks whether another run has done that work.
 */
export async function stoppedUnlessUsed(
  run: AnyRun,
  why: Stop,
  onceKey: () => Promise<string | undefined>,
): Promise<Stopped> {
  const plain = stopped(why);
  const key = ["facts_changed", "already_used"].includes(plain.code) && (await onceKey());
  const use = key && (await firstUseOf(run, key));
  if (!use) return plain;
  return { ...stopped({ cause: "effect_already_used", decisionId: why.decisionId }), ...use };
}
