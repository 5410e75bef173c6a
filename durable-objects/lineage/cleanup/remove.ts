import type { Caller } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import { emptyApprovals } from "../approvals/upkeep.ts";
import { missedEventsOf } from "../backup/missed-events.ts";
import { keepUsedRequests } from "../backup/used-requests.ts";
import type { LineageContext } from "../context.ts";
import { raiseFloorAboveFacts } from "../facts/generation-floor.ts";
import { dropAllFacts } from "../facts/store-fact.ts";
import { stateOf } from "../state.ts";
import { STEP_ROWS } from "./sweep.ts";

/** What a restore replaces, besides the facts. A table comes before those that it refers to. */
const GRAPH_TABLES = [
  "leases",
  "publications",
  "fact_edges",
  "revision_edges",
  "payloads",
  "contents",
  "revisions",
  "causes",
  "source_links",
  "seen_events",
  "sweeps",
];

/**
 * What outlives a deletion: history, which effects need approval, and what stops an old onceKey,
 * request, pin or revision number from counting again.
 */
const LASTING_TABLES = [
  "stream",
  "outbox",
  "once_keys",
  "used_requests",
  "approvals",
  "artifacts",
  "remains",
];

export function emptyGraph(context: LineageContext): void {
  keepAllUsedRequests(context);
  for (const table of GRAPH_TABLES) context.sql.exec(`delete from ${table}`);
  dropAllFacts(context);
  context.forget();
}

function keepAllUsedRequests(context: LineageContext): void {
  for (let after: number | undefined = 0; after !== undefined; )
    after = keepUsedRequests(context, after, STEP_ROWS);
}

/** What stays is listed, so that a table added later cannot outlive a deletion unnoticed. */
function emptyStore(context: LineageContext): void {
  keepAllUsedRequests(context);
  context.sql.keepOnly(LASTING_TABLES);
  context.holds.clear();
  context.forget();
}

/** Deletes the lineage's facts, revisions, leases and settings. Its history goes on. */
export function remove(context: LineageContext, _input: unknown, caller: Caller) {
  return context.transact(caller, () => {
    const { epoch } = stateOf(context);
    requireNothingUnknown(context);
    raiseFloorAboveFacts(context);
    emptyApprovals(context);
    emptyStore(context);
    context.sql.exec("update artifacts set live_from = latest + 1, live_content = null");
    context.record("lineage.deleted", { epoch });
    return { deleted: true as const };
  });
}

function requireNothingUnknown(context: LineageContext): void {
  const [attempt] = context.sql
    .exec<{ id: string }>(
      "select attempt_id as id from attempts where due_at is null or state = 'prepared' limit 1",
    )
    .toArray();
  if (attempt) {
    throw new Refusal(
      "attempts_unsettled",
      `The fate of attempt ${attempt.id} is not known. Recover or dismiss it, then delete ${context.name}.`,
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
