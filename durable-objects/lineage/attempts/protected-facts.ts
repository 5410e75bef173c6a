// The caller chooses the token, so the target alone cannot hold an effect to the version that the
// plan saw: each commit gives a new token to send under. These rows do. What was pinned before a
// record moved gets no further fenced send, and none under another token while it may be moving.

import { MOVED, suspect } from "#core/fact.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import { isToken } from "#core/fencing/wire.ts";
import { LIMITS } from "#core/limits.ts";
import { factId } from "#core/revision.ts";
import type { Change } from "#core/schemas/artifact.ts";
import type { FactRef, SuspectFact } from "#core/schemas/observation.ts";
import { inserter, saver, scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findFact, nameOf } from "../facts/rows.ts";
import { storeFact } from "../facts/store-fact.ts";
import type { Terms } from "../gate/case.ts";
import { CLOSURE, CLOSURE_FACTS } from "../graph/closure.ts";
import { LISTED_PINS, PIN_GENERATION, PIN_REQUIRED } from "../pins/rows.ts";
import { protectedFacts } from "./tables.ts";

type Row = typeof protectedFacts.$inferSelect;

const IN_FLIGHT =
  "A fenced effect under another token may have changed it. Recover that attempt, or wait for it.";
const LEFT_BEHIND = "Its version is a token that the target has left. Read it again.";

const selectOfAttempt = selecter(protectedFacts, "where decision_id = ?");
export const saveProtectedFact = saver(protectedFacts);
export const addProtectedFact = inserter(protectedFacts, "on conflict do nothing");

/** Notes which generations an attempt is sent against. */
export function protect(context: LineageContext, attempt: Attempt, refs: FactRef[]): void {
  const { decisionId, target, precondition } = attempt;
  for (const fact of refs.flatMap((ref) => findFact(context, ref) ?? [])) {
    const { source, key, generation } = fact;
    const sent = { decisionId, target, tokenDigest: precondition.tokenDigest };
    saveProtectedFact(context, { source, key, generation, ...sent, state: "open" });
  }
}

/** A dismissed attempt counts, since it may have committed. */
function showsMove({ state, cause, outcome, dismissed }: Attempt): boolean {
  if (state === "not_committed" && outcome?.outcome === state)
    return outcome.reason === "token_moved";
  return (
    state === "committed" || state === "disputed" || cause === "unbound_refusal" || !!dismissed
  );
}

/** Applies what a changed attempt says about the facts that its token protects. */
export function learnFrom(context: LineageContext, attempt: Attempt): void {
  const { decisionId } = attempt;
  if (!showsMove(attempt)) {
    releaseIfNotRun(context, attempt);
    return;
  }
  // No row has a generation if the first release prepared it, or the target first said that it had not run.
  if (selectOfAttempt(context, decisionId).every((row) => row.generation === 0))
    protect(context, attempt, attempt.precondition.protects);
  for (const row of selectOfAttempt(context, decisionId))
    if (row.state === "open") markMoved(context, row);
}

/**
 * Takes an attempt from history, for a store that may have lost its rows. The facts' own events
 * outdate the whole pins, but a narrow pin can outlive those.
 */
export function recallAttempt(context: LineageContext, attempt: Attempt): void {
  const { decisionId, target, preparedAt, precondition } = attempt;
  const sent = { decisionId, target, preparedAt, tokenDigest: precondition.tokenDigest };
  for (const { source = "", key } of precondition.protects)
    addProtectedFact(context, { source, key, generation: 0, ...sent, state: "open" });
  if (!showsMove(attempt)) {
    releaseIfNotRun(context, attempt);
    return;
  }
  const text =
    "update protected_facts set state = 'moved' where decision_id = ? and state = 'open'";
  context.sql.exec(text, decisionId);
}

function releaseIfNotRun(context: LineageContext, { state, decisionId }: Attempt): void {
  const text = "delete from protected_facts where decision_id = ? and state = 'open'";
  if (state === "not_committed") context.sql.exec(text, decisionId);
}

function markMoved(context: LineageContext, row: Row): void {
  const { source, key, generation } = row;
  context.sql.exec(
    "delete from protected_facts where source = ? and key = ? and generation < ? and state = 'moved'",
    source,
    key,
    generation,
  );
  saveProtectedFact(context, { ...row, state: source === "" ? "moved" : "untold" });
  const fact = source === "" ? findFact(context, { key }) : undefined;
  // At a later generation, the move has been observed already.
  if (fact?.generation !== generation || fact.state === "disputed" || fact.state === "revoked")
    return;
  storeFact(context, "suspect", fact, { ...fact, ...suspect(fact, MOVED, context.now) });
}

/**
 * What other attempts say against a fenced send on a revision: the pins from before a move, and the
 * facts that cannot be vouched for. A second send under the same token is left to the target, which
 * commits one of the two at most.
 *
 * @param ownDecision The decision that prepared this lease's own attempt, if it has one.
 */
export function sendsAgainst(
  context: LineageContext,
  revision: number,
  terms: Terms,
  ownDecision: string | null,
): { changed: Change[] | undefined; suspect: SuspectFact[] } | undefined {
  if (scalar(context, "select 1 from protected_facts limit 1") === null) return undefined;
  type Found = Omit<Row, "decisionId"> & { pinned: number; publishedAt: number; version: string };
  const rows = context.sql.exec<Found>(
    `with recursive ${CLOSURE} select a.source, a.key, a.generation, a.target, a.state, f.version,
       a.token_digest as tokenDigest, a.prepared_at as preparedAt,
       min(${PIN_GENERATION}) as pinned, min(c.published_at) as publishedAt
     from ${CLOSURE_FACTS} cross join protected_facts a on a.source = f.source and a.key = f.key
     cross join contents c on c.id = e.child ${LISTED_PINS}
     where a.decision_id is not ?2 and ${PIN_REQUIRED} group by f.id, a.decision_id`,
    `[${revision}]`,
    ownDecision,
  );
  // By `factId`, since several attempts may speak of one fact.
  const changed = new Map<string, Change>();
  const doubted = new Map<string, SuspectFact>();
  for (const row of rows) {
    const sameSend =
      row.target === terms.target && row.tokenDigest === terms.precondition?.tokenDigest;
    // A row that was made afterwards only closes what the target cannot: a send under another token.
    const isOlder =
      row.preparedAt === null
        ? row.pinned <= row.generation
        : row.publishedAt <= Date.parse(row.preparedAt) && !sameSend;
    if (row.state === "open") {
      if (isOlder && !sameSend) doubted.set(factId(row), { ...nameOf(row), cause: IN_FLIGHT });
    } else if (isOlder) {
      changed.set(factId(row), { reason: "moved", ...nameOf(row), pinnedGeneration: row.pinned });
    } else if (!sameSend && isToken(row.version, row.tokenDigest)) {
      doubted.set(factId(row), { ...nameOf(row), cause: LEFT_BEHIND });
    }
  }
  return {
    changed: changed.size > 0 ? [...changed.values()].slice(0, LIMITS.namedFacts) : undefined,
    suspect: [...doubted.values()],
  };
}
