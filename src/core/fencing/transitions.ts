import { FENCING_LIMITS } from "../limits.ts";
import { timestamp } from "../time.ts";
import { type Attempt, isOpen, type Outcome, type Witness } from "./attempt.ts";
import { type Cause, isBareRefusal, type Report } from "./report.ts";
import { echoOf, sameEcho } from "./wire.ts";

/** Applies what an adapter saw. It returns the same object when that changes nothing. */
export function applyReport(
  attempt: Attempt,
  report: Report,
  witness: Witness,
  nowMs: number,
): Attempt {
  if (attempt.state === "disputed") return attempt;
  const unknown = (cause: Cause, status?: number) => inDoubt(attempt, nowMs, cause, status);
  const witnessed = { witness, recordedAt: timestamp(nowMs) };
  if (report.outcome === "indeterminate") return unknown(report.cause, report.status);
  if (isBareRefusal(report)) {
    const moved = report.outcome === "precondition_failed";
    // Unless this was the only send, the refusal may be the work of our own commit, or precede it.
    if (attempt.state !== "prepared" || attempt.sends > 1) {
      return moved
        ? unknown("unbound_refusal", report.status ?? 412)
        : unknown("unexpected_status", report.status);
    }
    const reason = moved ? "token_moved" : "rejected";
    return conclude(attempt, { outcome: "not_committed", reason, ...witnessed });
  }
  if (!sameEcho(report, echoOf(attempt))) return unknown("unbound_answer");
  if (report.outcome === "committed") {
    return conclude(attempt, { outcome: "committed", commitId: report.commitId, ...witnessed });
  }
  // A target that has forgotten a commit would say the same. Of an ordinary one, only a person says this.
  if (!isOrdinary(attempt) && isForgotten(attempt, nowMs)) return unknown("forgotten");
  return conclude(attempt, { outcome: "not_committed", reason: report.reason, ...witnessed });
}

function conclude(attempt: Attempt, outcome: Outcome): Attempt {
  const { cause: _cause, status: _status, dismissed: _dismissed, ...rest } = attempt;
  const updated = { ...rest, updatedAt: outcome.recordedAt };
  const first = attempt.outcome;
  if (!first) return { ...updated, state: outcome.outcome, outcome };
  // Two refusals agree whatever their reasons. Two commit ids mean two effects.
  const commitOf = (of: Outcome) => (of.outcome === "committed" ? of.commitId : undefined);
  if (commitOf(first) === commitOf(outcome)) return attempt;
  return { ...updated, state: "disputed", contradiction: outcome };
}

function inDoubt(attempt: Attempt, nowMs: number, cause: Cause, status?: number): Attempt {
  if (!isOpen(attempt) || (attempt.cause === cause && attempt.status === status)) return attempt;
  const { status: _status, ...rest } = attempt;
  const updatedAt = timestamp(nowMs);
  return { ...rest, state: "indeterminate", cause, ...(status && { status }), updatedAt };
}

const isOrdinary = ({ precondition }: Attempt) => precondition.mechanism === "ordinary";

/** An ordinary target counts from the first send, and the next one takes time to arrive. */
function remembersKey({ preparedAt, precondition }: Attempt, nowMs: number): boolean {
  return nowMs + FENCING_LIMITS.timeoutMs < Date.parse(preparedAt) + precondition.remembersForMs;
}

function isForgotten({ deadline, precondition }: Attempt, nowMs: number): boolean {
  return nowMs >= Date.parse(deadline) + precondition.remembersForMs;
}

/** Gives up waiting for the result of a first send. */
export function overdue(attempt: Attempt, nowMs: number): Attempt {
  return attempt.state === "prepared" ? inDoubt(attempt, nowMs, "no_result") : attempt;
}

export const STEPS = ["send", "resolve", "none"] as const;
export type Step = (typeof STEPS)[number];

/**
 * Decides how an open attempt is recovered, and counts a send before it leaves. `mayResend` says
 * that the caller has the effect and that everything the lease rested on still holds.
 */
export function planRecovery(
  attempt: Attempt,
  mayResend: boolean,
  nowMs: number,
): { attempt: Attempt; next: Step } {
  if (!isOpen(attempt)) return { attempt, next: "none" };
  const ordinary = isOrdinary(attempt);
  if (!ordinary && isForgotten(attempt, nowMs)) {
    return { attempt: inDoubt(attempt, nowMs, "forgotten"), next: "none" };
  }
  const open = overdue(attempt, nowMs);
  const resend =
    mayResend &&
    attempt.precondition.replay === "deduplicated" &&
    nowMs < Date.parse(attempt.deadline) &&
    (!ordinary || remembersKey(attempt, nowMs)) &&
    attempt.sends < FENCING_LIMITS.sends;
  // An ordinary target cannot be asked, and its attempt is left to the answer that may be on its way.
  if (!resend) return ordinary ? { attempt, next: "none" } : { attempt: open, next: "resolve" };
  return { attempt: { ...open, sends: open.sends + 1, updatedAt: timestamp(nowMs) }, next: "send" };
}
