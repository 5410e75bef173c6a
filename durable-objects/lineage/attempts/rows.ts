import type { Attempt } from "#core/fencing/attempt.ts";
import { FENCING_LIMITS } from "#core/limits.ts";
import { quote, Refusal } from "#core/problem.ts";
import { saver, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { type AttemptRow, attempts } from "./tables.ts";

const select = selecter(attempts, "where attempt_id = ?");
const save = saver(attempts);

export function findAttempt(context: LineageContext, attemptId: string): AttemptRow | undefined {
  return select(context, attemptId)[0];
}

export function requireAttempt(context: LineageContext, attemptId: string): AttemptRow {
  const row = findAttempt(context, attemptId);
  if (row) return row;
  throw new Refusal(
    "attempt_not_found",
    `${context.name} has no attempt ${quote(attemptId)}. Check the id.`,
  );
}

/** Stores an attempt, and puts all of it in history, which outlives the row. */
export function saveAttempt(
  context: LineageContext,
  { id, onceKey }: Pick<AttemptRow, "id" | "onceKey">,
  attempt: Attempt,
  event: string = attempt.state,
): void {
  const { id: attemptId, state, decisionId } = attempt;
  save(context, { id, attemptId, state, onceKey, dueAt: dueAt(attempt), attempt });
  // The subject ties it to the decision that consumed the lease. The other index finds it by id.
  context.record(
    `attempt.${event}`,
    { decisionId, attempt },
    { subject: decisionId, reference: attemptId },
  );
}

function dueAt({ state, dismissed, updatedAt }: Attempt): number | null {
  if (state === "prepared") return Date.parse(updatedAt) + FENCING_LIMITS.resultWithinMs;
  const finished = state === "committed" || state === "not_committed" || dismissed;
  return finished ? Date.parse(updatedAt) + FENCING_LIMITS.keepFinishedMs : null;
}
