import type { AttemptResult } from "#client/attempts.ts";
import type { DenialCode } from "#core/codes.ts";
import type { Receipt } from "#core/fencing/receipt.ts";
import type { Reason } from "#core/fencing/wire.ts";
import type { Change } from "#core/schemas/artifact.ts";
import type { Denial, Outcome } from "#core/schemas/lease.ts";

/** The version of all that the graph leaves in a checkpoint. */
export const FORMAT = 1;

const DETAILS = {
  declined: "The approval was answered with no. The effect did not run.",
  facts_changed: "What the plan rested on has changed. The effect did not run: plan and ask again.",
  unverified:
    "The effect did not run, though nothing is known to have changed. Start again once the cause is mended.",
  refused: "The effect was refused and did not run. Asking again will not help.",
  already_used: "Another run was allowed this effect or its onceKey. This run sent nothing.",
  indeterminate:
    "The effect may have run. Look at its attempt, or the API's records, before doing anything else.",
  checkpoint_invalid:
    "The checkpoint is not as this graph left it, so the run went no further. Look at the lineage's attempts.",
} as const;

export type StopCode = keyof typeof DETAILS;

const OF_DENIALS = {
  artifact_stale: "facts_changed",
  lease_stale: "facts_changed",
  effect_mismatch: "facts_changed",
  dependency_unverified: "unverified",
  lineage_faulted: "unverified",
  lease_expired: "unverified",
  evidence_required: "unverified",
  evidence_invalid: "unverified",
  artifact_retired: "refused",
  lease_revoked: "refused",
  completeness_insufficient: "refused",
  effect_not_authorized: "refused",
  fence_required: "refused",
  rule_not_met: "refused",
  approval_required: "unverified",
  approval_refused: "declined",
  effect_already_used: "already_used",
  lease_consumed: "already_used",
} as const satisfies Record<DenialCode, StopCode>;

const OF_TARGET = {
  token_moved: "facts_changed",
  deadline_passed: "unverified",
  cancelled: "unverified",
  rejected: "refused",
} as const satisfies Record<Reason, StopCode>;

const CODES = {
  ...OF_DENIALS,
  ...OF_TARGET,
  approval_declined: "declined",
  effect_changed: "facts_changed",
  precondition_changed: "facts_changed",
  recovery_declined: "indeterminate",
  disputed: "indeterminate",
  outcome_unknown: "indeterminate",
  malformed: "checkpoint_invalid",
  seal_mismatch: "checkpoint_invalid",
  wrong_step: "checkpoint_invalid",
  closure_mismatch: "checkpoint_invalid",
} as const satisfies Record<string, StopCode>;

export type StopCause = keyof typeof CODES;

type Named = Pick<Change, "source" | "key" | "artifact">;

/** Why a run should stop. */
export interface Stop {
  cause: StopCause;
  decisionId?: string | undefined;
  attemptId?: string | undefined;
  changed?: Named[] | undefined;
  approval?: Denial["approval"];
}

/** What a run is told of another that has used its onceKey. */
export interface FirstUse extends Pick<AttemptResult, "receipt" | "attestation"> {
  /** The decision that allowed the other run. */
  usedBy: string;
  outcome: Outcome;
  /** False if it ran another effect under the same onceKey. Left out once history has dropped it. */
  sameEffect?: boolean;
  attemptId?: string | undefined;
}

export type Stopped = Omit<Stop, "approval"> &
  Partial<FirstUse> & { format: typeof FORMAT; status: "stopped"; code: StopCode; detail: string };

export type GuardedGraphResult =
  | Stopped
  | {
      format: typeof FORMAT;
      status: "done";
      code?: undefined;
      cause?: undefined;
      decisionId: string;
      /** What `run` returned. It is missing if the process died before that was checkpointed. */
      value?: unknown;
      /** In shadow mode, why the graph would have stopped. */
      wouldStop?: Pick<Stopped, "code" | "cause" | "changed"> | undefined;
    };

export type FencedGraphResult = { format: typeof FORMAT } & (
  | {
      status: "committed";
      attemptId: string;
      receipt?: Receipt | undefined;
      /** Signed in place of a receipt, for a commit that was not fenced. */
      attestation?: AttemptResult["attestation"];
      /** Why the commit earned no receipt. */
      noReceipt?: AttemptResult["noReceipt"];
    }
  | Stopped
  | {
      /** The effect ran in shadow mode. There is no `code`, so an edge that replans on one does not. */
      status: "shadowed";
      receipt?: undefined;
      code?: undefined;
      cause?: undefined;
      detail: string;
      decisionId: string;
      wouldStop?: Pick<Stopped, "code" | "cause" | "changed"> | undefined;
    }
);

/** Facts are named without their versions, and the service's words left out: a version may be the token. */
export function stopped({ cause, decisionId, attemptId, changed }: Stop): Stopped {
  const code = CODES[cause];
  return {
    format: FORMAT,
    status: "stopped",
    code,
    cause,
    detail: DETAILS[code],
    decisionId,
    attemptId,
    changed: changed?.map(({ source, key, artifact }) => ({ source, key, artifact })),
  };
}

/** What shadow mode tells of a stop that it passed over. */
export function passedOver(why: Stop) {
  const { code, cause, changed } = stopped(why);
  return { code, cause, changed };
}

export function shadowed(decisionId: string, why: Stop | undefined): FencedGraphResult {
  const wouldStop = why && passedOver(why);
  const detail = `The effect ran in shadow mode. The graph would ${why ? "have stopped" : "not have stopped"} it.`;
  return { format: FORMAT, status: "shadowed", detail, decisionId, wouldStop };
}

/** The result of an attempt that has one. The target's own answer is left out, as it may echo the effect. */
export function concluded(done: AttemptResult): FencedGraphResult | undefined {
  const { id: attemptId, decisionId, outcome } = done.attempt;
  if (done.state === "disputed") return stopped({ cause: "disputed", attemptId, decisionId });
  if (!outcome) return undefined;
  if (outcome.outcome === "not_committed")
    return stopped({ cause: outcome.reason, attemptId, decisionId });
  const { receipt, attestation, noReceipt } = done;
  return { format: FORMAT, status: "committed", attemptId, receipt, attestation, noReceipt };
}
