import type { Caller } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import { emptyApprovals } from "../approvals/upkeep.ts";
import { missedEventsOf } from "../backup/missed-events.ts";
import { keepUsedRequests } from "../backup/used-requests.ts";
import type { LineageContext } from "../context.ts";
import { raiseFloorAboveFacts } from "../facts/generation-floor.ts";
import { stateOf } from "../state.ts";

/**
 * What outlives a deletion: history, which effects need approval, which facts fenced sends have
 * moved, and what stops an old onceKey, request, pin or revision number from counting again.
 */
const LASTING_TABLES = [
  "stream",
  "outbox",
  "once_keys",
  "used_requests",
  "approvals",
  "protected_facts",
  "artifacts",
  "remains",
];

/** Deletes the lineage's facts, revisions, leases and settings. Its history goes on. */
export function remove(context: LineageContext, _input: unknown, caller: Caller) {
  return context.transact(caller, () => {
    deleteLineage(context);
    return { deleted: true as const };
  });
}

/** Call inside a transaction. */
export function deleteLineage(context: LineageContext, reason?: "expired"): void {
  const { epoch } = stateOf(context);
  requireNothingUnknown(context);
  raiseFloorAboveFacts(context);
  emptyApprovals(context);
  keepUsedRequests(context);
  context.sql.exec("update artifacts set live_from = latest + 1, live_content = null");
  // What stays is listed, so that a table added later cannot outlive a deletion unnoticed.
  context.sql.keepOnly(LASTING_TABLES);
  context.holds.clear();
  context.forget();
  context.record("lineage.deleted", { epoch, reason });
}

/** The id of an attempt whose fate is not known. */
export function unsettledAttempt(context: LineageContext): string | undefined {
  const text =
    "select attempt_id as id from attempts where due_at is null or state = 'prepared' limit 1";
  return context.sql.exec<{ id: string }>(text).toArray()[0]?.id;
}

function requireNothingUnknown(context: LineageContext): void {
  const attempt = unsettledAttempt(context);
  if (attempt) {
    throw new Refusal(
      "attempts_unsettled",
      `The fate of attempt ${attempt} is not known. Recover or dismiss it, then delete ${context.name}.`,
    );
  }
  const missed = missedEventsOf(context);
  if (missed && missed.after < missed.until) {
    throw new Refusal(
      "unavailable",
      `${context.name} is still reading its used onceKeys from history. Try again shortly.`,
    );
  }
}
