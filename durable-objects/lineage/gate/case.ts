import type { Caller } from "#core/access.ts";
import type { Ruling } from "#core/rules/ruling.ts";
import type { ApprovalRecord, UsedApproval } from "#core/schemas/approval.ts";
import type { Change, Completeness, RevisionRef } from "#core/schemas/artifact.ts";
import type { Assurance, Demands, Denial, Evidence, Read } from "#core/schemas/lease.ts";
import type { SuspectFact, Waiver } from "#core/schemas/observation.ts";
import type { BoundPrecondition } from "#core/schemas/precondition.ts";

/** What a call asks of the gate. Every step passes the same `ORDER`. */
export type Step =
  | "acquire" // Take a lease.
  | "gateOnce" // Take a lease and use it, in one call.
  | "validate" // Ask whether a lease holds, without using it.
  | "gate" // Use a lease.
  | "replay" // Repeat an allow whose answer was lost.
  | "retry" // Allow an effect of unknown outcome again, for a target that deduplicates.
  | "prepare" // Use a fenced lease, for the first send of its attempt.
  | "prepareAgain" // Repeat a prepare whose answer was lost.
  | "resend"; // Send an open attempt again, to recover it.

/** What the caller brought. */
export interface Call {
  caller: Caller;
  /** Only a validation may leave the effect out. */
  effect?: unknown;
  reads?: Read[] | undefined;
  evidence?: Evidence | undefined;
  callId?: string | undefined;
  token?: string | undefined;
  deduplicatesForMs?: number | undefined;
  /** It will run the effect even if denied. No check reads this. */
  shadow?: boolean | undefined;
}

/** What a lease binds, or would bind once issued. */
export interface Terms {
  effectDigest: string;
  target: string;
  operation: string;
  assurance: Assurance;
  onceKey: string | null;
  authority: string | null;
  precondition: BoundPrecondition | null;
}

/** What a lease holds beyond its own terms. Most leases have none of it. */
export interface Usage {
  /** A rule set its onceKey. */
  ruleOnceKey?: true | undefined;
  approval?: UsedApproval | undefined;
  /** Set if its target deduplicates by this key, until this time. */
  retry?: { idempotencyKey: string; until: number } | undefined;
  retries?: number | undefined;
  /** It was reported as `failed_no_effect` by a key whose word frees nothing. */
  kept?: true | undefined;
  /** History has been told that no report came in time. */
  overdue?: true | undefined;
}

/** What has happened to a lease. */
export interface Issued {
  epoch: string;
  issuedAt: number;
  expiresAt: number;
  /** The denial that killed it earlier. */
  death: Reason | null;
  decisionId: string | null;
  consumedAt: number | null;
  consumedBy: string | null;
  callId: string | null;
  outcome: string | null;
  usage: Usage | null;
}

/** The part of a case that says whether a lease is dead. */
export interface Standing {
  /** These two are undefined when a lease is only shown. */
  step?: Step;
  demands?: Demands;
  now: number;
  artifact: RevisionRef;
  /** Undefined when the step asks for a new lease. */
  lease: Issued | undefined;
  /** The lineage's epoch. It changes after a fault. */
  epoch: string;
  /** What faulted the lineage, if it is faulted. */
  fault: string | null;
  retiredAt: number | null;
  /** Undefined unless the revision is stale. */
  changed: Change[] | undefined;
  /** The caller's reads that differ from their pins. */
  differingReads: Change[];
  /** The decision that holds the lease's onceKey. */
  onceKeyUse: { onceKey: string; decisionId: string } | undefined;
}

/** Everything that a decision rests on, as plain data. */
export interface Case extends Standing {
  step: Step;
  call: Call;
  terms: Terms;
  leaseId: string | undefined;
  closureDigest: string;
  completeness: Completeness;
  /** The decision that allowed this request, if its lease has been lost since. */
  requestUse: string | undefined;
  /** False if the revision lists its effects, and this is not one of them. */
  effectListed: boolean;
  /** False if the call brought an effect, or a token, other than the lease's. */
  effectMatches: boolean;
  tokenMatches: boolean;
  suspect: SuspectFact[];
  /** The waivers that keep other facts out of `suspect`. */
  waivers: Waiver[];
  maxEvidenceAgeMs: number;
  /** What the rules make of the call. Undefined if none matches. */
  ruling?: Ruling | undefined;
  /** What the enforced rules add to its terms. */
  demands: Demands;
  /** The onceKey that an allow uses up: a rule's, or else the one in `terms`. */
  onceKey: string | null;
  /** The approval of this effect on this revision, as it is stored. */
  approval: ApprovalRecord | undefined;
  /** Whether approval of this effect was ever asked for in the lineage, on any revision. */
  approvalAsked: boolean;
}

/** Why a decision denies. */
export type Reason = Pick<
  Denial,
  "code" | "detail" | "changed" | "suspect" | "usedBy" | "approval" | "rule"
>;
