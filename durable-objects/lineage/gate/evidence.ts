import { type Caller, hasScope } from "#core/access.ts";
import type { Evidence, Lease } from "#core/schemas/lease.ts";

/** Kept small, since a time in the future would lengthen the evidence's life. */
const AHEAD_MS = 1000;

/** Says why evidence does not hold for a lease, or nothing if it does. */
export function evidenceFlaw(
  evidence: Evidence,
  lease: Omit<Lease, "state">,
  { caller, now, maxAgeMs }: { caller: Caller; now: number; maxAgeMs: number },
): string | undefined {
  if (!hasScope(caller, `authority:${evidence.authority}`)) {
    return `The key lacks the scope authority:${evidence.authority}.`;
  }
  if (lease.authority !== undefined && lease.authority !== evidence.authority) {
    return `The lease takes evidence from ${lease.authority} only.`;
  }
  if (evidence.leaseId !== lease.id) return "The evidence is for another lease.";
  for (const name of ["closureDigest", "effectDigest", "target", "operation"] as const) {
    if (evidence[name] !== lease[name]) return `The evidence's ${name} is not the lease's.`;
  }
  const observedAt = Date.parse(evidence.observedAt);
  if (observedAt < Date.parse(lease.issuedAt))
    return "The evidence was taken before the lease was issued.";
  if (observedAt > now + AHEAD_MS) return "The evidence is dated in the future.";
  if (now - observedAt > maxAgeMs) return `The evidence is older than ${maxAgeMs} ms.`;
  return undefined;
}
