import { hasCode } from "#client/has-code.ts";
import { digest } from "#core/digest.ts";
import type { Denial, Lease } from "#core/schemas/lease.ts";
import type { Stop } from "./result.ts";
import { type Run, referenceOf, type Terms } from "./run.ts";

/** Leases that one step passes over, or takes anew, because they expired unused. */
export const RENEWALS = 8;

export const stopFor = ({ code, decisionId, changed, approval }: Denial): Stop => ({
  cause: code,
  decisionId,
  changed,
  approval,
});

/** The run's one lease that is open or consumed. Every worker that asks gets the same. */
export async function currentLease(
  run: Run,
  terms: Terms,
  firstRound = run.progress.round,
): Promise<{ lease: Lease; round: number } | Stop> {
  const { leases } = run.lineage;
  const { authority, ttlMs } = run.options;
  const { artifact } = run.request;
  const reference = referenceOf(run);
  for (let round = firstRound; round <= firstRound + RENEWALS; round++) {
    // A deploy may change these settings, and a key cannot be used again with other terms.
    const idempotencyKey = digest("langgraph", { reference, round, authority, ttlMs });
    const acquired = await leases.acquire(
      { ...terms, artifact, assurance: "fenced", authority, ttlMs, reference },
      { idempotencyKey },
    );
    if (!acquired.allowed) return stopFor(acquired);
    const { lease } = acquired;
    if (lease.state !== "dead") return { lease, round };
    // This stores the cause of death, so that every worker goes on from it in the same way.
    const verdict = await leases.validate(lease);
    if (!verdict.allowed && verdict.code !== "lease_expired") return stopFor(verdict);
  }
  return { cause: "lease_expired" };
}

/**
 * Kills the run's lease, taking it first if need be, so that no other worker can send the effect
 * after this one has said that it did not run.
 */
export async function withdraw(run: Run, terms: Terms): Promise<void> {
  for (let count = 0; count < RENEWALS; count++) {
    const held = await currentLease(run, terms);
    if ("cause" in held || held.lease.state === "consumed") return;
    try {
      const { code } = await run.lineage.leases.revoke(held.lease, "its workflow has stopped");
      if (code !== "lease_expired") return;
    } catch (error) {
      if (!hasCode(error, "lease_consumed")) throw error;
    }
  }
}
