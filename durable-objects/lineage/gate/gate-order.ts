import type { DenialCode } from "#core/codes.ts";
import { describeChanges, describeSuspects, revisionName } from "#core/describe.ts";
import { quote } from "#core/problem.ts";
import type { Change, Completeness, RevisionRef } from "#core/schemas/artifact.ts";
import type { Assurance, Denial } from "#core/schemas/lease.ts";
import type { SuspectFact } from "#core/schemas/observation.ts";
import { timestamp } from "#core/time.ts";

/** Why a decision denies. */
export type Reason = Pick<Denial, "code" | "detail" | "changed" | "suspect" | "usedBy">;

const FATAL: readonly DenialCode[] = [
  "effect_already_used",
  "lease_revoked",
  "lineage_faulted",
  "lease_stale",
  "lease_expired",
];

/** Whether a denial leaves its lease dead. The others may pass on a later try. */
export function killsLease(code: DenialCode): boolean {
  return FATAL.includes(code);
}

/** What is known of a revision. The functions may walk its closure, so they run only when reached. */
interface Standing {
  artifact: RevisionRef;
  /** What faulted the lineage, if it is faulted. */
  fault: string | undefined;
  retired: boolean;
  /** Undefined unless the revision is stale. */
  changes(): Change[] | undefined;
  /** The caller's reads that differ from their pins. */
  differingReads: Change[];
  suspects(): SuspectFact[];
  /** The decision that holds the onceKey, if it is another lease's. */
  onceKeyUse: { onceKey: string; decisionId: string } | undefined;
}

export interface GateCase extends Standing {
  now: number;
  effectMatches: boolean;
  /** The decision that consumed the lease, unless this call is a retry of that decision. */
  consumedBy: string | undefined;
  /** The denial that killed the lease earlier. */
  death: Reason | undefined;
  sameEpoch: boolean;
  expiresAt: number;
  assurance: Assurance;
  evidence: { given: boolean; flaw: string | undefined };
  /** True for a prepare, the only way to use a fenced lease. */
  fenced: boolean;
}

/** The first reason that denies a lease at the gate, or nothing if it holds. */
export function gateReason(lease: GateCase): Reason | undefined {
  if (!lease.effectMatches) {
    return { code: "effect_mismatch", detail: "The effect differs from the one that was leased." };
  }
  if (lease.consumedBy !== undefined) {
    return {
      code: "lease_consumed",
      detail: "The lease has already been used.",
      usedBy: lease.consumedBy,
    };
  }
  return deathReason(lease) ?? unverified(lease) ?? assuranceReason(lease);
}

/** The reasons that last: once one applies, the lease never holds again. */
export function deathReason(
  lease: Omit<GateCase, "effectMatches" | "consumedBy" | "assurance" | "evidence" | "fenced">,
): Reason | undefined {
  const earlier = lease.death ?? alreadyUsed(lease);
  if (earlier) return earlier;
  if (lease.retired) {
    return {
      code: "lease_revoked",
      detail: `${revisionName(lease.artifact)} was retired, and its leases with it.`,
    };
  }
  if (lease.fault !== undefined) return faulted(lease.fault);
  if (!lease.sameEpoch) {
    return {
      code: "lineage_faulted",
      detail: "The lineage has been faulted since the lease was issued.",
    };
  }
  const moved = stale("lease_stale", lease) ?? differing(lease);
  if (moved) return moved;
  if (lease.now >= lease.expiresAt) {
    return { code: "lease_expired", detail: `The lease expired at ${timestamp(lease.expiresAt)}.` };
  }
  return undefined;
}

function assuranceReason({ assurance, evidence, fenced }: GateCase): Reason | undefined {
  if (!evidence.given && (assurance === "revalidated" || fenced)) {
    return {
      code: "evidence_required",
      detail: `A ${assurance} lease needs evidence of a fresh read.`,
    };
  }
  if (evidence.flaw !== undefined) return { code: "evidence_invalid", detail: evidence.flaw };
  if (assurance === "fenced" && !fenced) {
    return { code: "fence_required", detail: "The lease asks for fenced assurance." };
  }
  return undefined;
}

export interface AcquireCase extends Standing {
  completeness: Completeness;
  assurance: Assurance;
  effectListed: boolean;
}

/** The first reason that denies a new lease, or nothing if one can be issued. */
export function acquireReason(request: AcquireCase): Reason | undefined {
  const name = () => revisionName(request.artifact);
  if (request.fault !== undefined) return faulted(request.fault);
  const moved = stale("artifact_stale", request) ?? differing(request);
  if (moved) return moved;
  if (request.retired) return { code: "artifact_retired", detail: `${name()} is retired.` };
  const doubt = unverified(request);
  if (doubt) return doubt;
  const { completeness, assurance } = request;
  if (completeness === "unknown" || (completeness === "declared" && assurance !== "declared")) {
    return {
      code: "completeness_insufficient",
      detail: `The completeness of ${name()} is ${completeness}, too little for ${assurance} assurance.`,
    };
  }
  if (!request.effectListed) {
    return {
      code: "effect_not_authorized",
      detail: `${name()} does not list this effect, target and operation.`,
    };
  }
  return alreadyUsed(request);
}

function faulted(fault: string): Reason {
  return { code: "lineage_faulted", detail: `The lineage is faulted. ${fault}` };
}

function stale(
  code: DenialCode,
  standing: Pick<Standing, "artifact" | "changes">,
): Reason | undefined {
  const changed = standing.changes();
  return (
    changed && {
      code,
      detail: `${revisionName(standing.artifact)} is stale: ${describeChanges(changed)}`,
      changed,
    }
  );
}

function differing({
  differingReads: changed,
}: Pick<Standing, "differingReads">): Reason | undefined {
  return changed.length > 0
    ? { code: "lease_stale", detail: describeChanges(changed), changed }
    : undefined;
}

function unverified(standing: Standing): Reason | undefined {
  const suspect = standing.suspects();
  return suspect.length > 0
    ? { code: "dependency_unverified", detail: describeSuspects(suspect), suspect }
    : undefined;
}

function alreadyUsed({ onceKeyUse: use }: Pick<Standing, "onceKeyUse">): Reason | undefined {
  return (
    use && {
      code: "effect_already_used",
      detail: `The onceKey ${quote(use.onceKey)} was allowed by decision ${use.decisionId}.`,
      usedBy: use.decisionId,
    }
  );
}
