// The only file that writes a lineage's `facts`, `fact_versions` and `fact_values`, and a test fails
// if another does. Each function leaves those tables and what closure.ts remembers of them in
// agreement, so a caller has nothing more to do. Call them inside a transaction.

import { eq } from "drizzle-orm";
import { CHANGE_REFUSED, changeWasHeard, isOutdated, MOVED, type Transition } from "#core/fact.ts";
import { KEPT_GENERATIONS } from "#core/limits.ts";
import type { Waiver } from "#core/schemas/observation.ts";
import { inserter, numbers, saver, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { forgetClosures, noteDoubt } from "../graph/closure.ts";
import { type Invalidation, invalidateFact } from "../graph/invalidate.ts";
import { isFaulted } from "../state.ts";
import { type FactRow, facts, factValues, factVersions } from "../tables.ts";
import { observationOf } from "./rows.ts";

/** What happened to a fact. History records it as `fact.KIND`. */
export type FactEvent = Exclude<Transition["kind"], "unchanged"> | "replaced";

const saveFact = saver(facts);
const saveValue = saver(factValues);
const addValue = inserter(factValues, "on conflict do nothing");
const addVersion = inserter(factVersions, "on conflict do nothing");
// These refuse a repeated row, which is how a restore finds a damaged export.
const insertFact = inserter(facts);
const insertVersion = inserter(factVersions);

/**
 * Stores a change to one of the lineage's own facts or to a copy, marks the revisions that it makes
 * stale, and records the event.
 *
 * @param value The content of a new generation, as JSON text, if the writer gave it.
 * @returns How many revisions went stale.
 */
export function storeFact(
  context: LineageContext,
  kind: FactEvent,
  before: FactRow | undefined,
  after: FactRow,
  value?: string,
): number {
  // A waiver covers one period of suspicion of one generation, and ends with it.
  const keepsWaiver =
    kind === "suspect" && before?.generation === after.generation && !changeWasHeard(after);
  const fact = keepsWaiver ? after : { ...after, waiver: null };
  writeRows(context, before, fact, value);
  const invalidation = markStale(context, before, fact);
  context.record(`fact.${kind}`, {
    ...observationOf(context, fact),
    previous: before && invalidation && { version: before.version, generation: before.generation },
    ...invalidation?.summary,
  });
  invalidation?.faultOnOverflow();
  return invalidation?.summary.staleCount ?? 0;
}

/**
 * As {@link storeFact}, for what history needs no event of: a copy's renewal, a fact that was read
 * back from history, or the row that stands for a pin on an earlier incarnation of a source.
 */
export function storeFactWithoutEvent(
  context: LineageContext,
  before: FactRow | undefined,
  fact: FactRow,
): void {
  writeRows(context, before, fact);
  // A faulted lineage allows nothing until recovery has worked out every mark.
  if (!isFaulted(context)) markStale(context, before, fact)?.faultOnOverflow();
}

/** Writes the row. A new generation gets its version, and its value replaces the one before. */
function writeRows(
  context: LineageContext,
  before: FactRow | undefined,
  fact: FactRow,
  value?: string,
): void {
  saveFact(context, fact);
  if ((fact.doubtAt ?? Infinity) < (before?.doubtAt ?? Infinity)) noteDoubt(context);
  if (before && fact.replaced) forgetClosures(context);

  const { id, generation, version } = fact;
  if (generation === before?.generation || fact.replaced) return;
  const digest = isOutdated(fact, generation) ? null : fact.digest;
  addVersion(context, { fact: id, generation, version, digest });
  if (value !== undefined) saveValue(context, { fact: id, value });
  else if (before) context.sql.exec("delete from fact_values where fact = ?", id);
}

/** Decides which pins a write breaks: all those on the generation that it outdates, if it does. */
function markStale(
  context: LineageContext,
  before: FactRow | undefined,
  fact: FactRow,
): Invalidation | undefined {
  if (!before || !isOutdated(fact, before.generation)) return undefined;
  return invalidateFact(context, fact.id, before.generation);
}

/** Gives a fact its value, if it was known only by its digest. The caller has compared the two. */
export function storeMissingValue(context: LineageContext, fact: FactRow, value: string): void {
  if (!isOutdated(fact, fact.generation)) addValue(context, { fact: fact.id, value });
}

export function storeWaiver(context: LineageContext, fact: FactRow, waiver: Waiver | null): void {
  context.db.update(facts).set({ waiver }).where(eq(facts.id, fact.id)).run();
}

/** For a store that may have missed changes: none of its own facts counts until it is read again. */
export function suspectOwnFacts(context: LineageContext, cause: string): void {
  context.sql.exec(
    `update facts set state = 'suspect', doubt_at = ?, waiver = null,
     cause = iif(cause in (?, ?), cause, ?)
     where source = '' and state in ('current', 'suspect')`,
    context.now,
    MOVED,
    CHANGE_REFUSED,
    cause,
  );
  noteDoubt(context);
}

/**
 * For a clock that went back. Nobody knows how much of a validity or a waiver has run, so both end,
 * and no suspicion may be left dated in the future, where it would not count yet. The validity of a
 * copy is its source's to judge.
 */
export function endTimedTrust(context: LineageContext, cause: string): void {
  context.sql.exec(
    `update facts set state = 'suspect', cause = ?
     where source = '' and state = 'current' and doubt_at is not null`,
    cause,
  );
  context.sql.exec(
    `update facts set waiver = null, observed_at = min(observed_at, ?1),
     doubt_at = iif(state = 'suspect', min(doubt_at, ?1), doubt_at)
     where state = 'suspect' or observed_at > ?1 or waiver is not null`,
    context.now,
  );
  noteDoubt(context);
}

/** Puts back a fact as an export has it. Its versions follow as records of their own. */
export function restoreFact(
  context: LineageContext,
  fact: Omit<FactRow, "waiver">,
  value: string | undefined,
): void {
  insertFact(context, fact);
  if (value !== undefined) saveValue(context, { fact: fact.id, value });
  noteDoubt(context);
}

/** Skips a version that its fact reached only after the fact's own page was exported. */
export function restoreVersion(
  context: LineageContext,
  row: typeof factVersions.$inferSelect,
): void {
  const reached = scalar(context, "select generation from facts where id = ?", row.fact);
  if (row.generation <= (reached ?? -1)) insertVersion(context, row);
}

/** The newest row never counts, or its id would be given out again. */
const UNPINNED_COPY = `f.source != '' and f.id < (select max(id) from facts)
  and not exists (select 1 from fact_edges where fact = f.id)`;

/**
 * Drops the old versions that nothing pins, and the copies that nothing pins at all, among the facts
 * with an id above `after` and up to `last`. No closure holds any of them.
 *
 * @returns False if it stopped at `limit` versions, and must be called again.
 */
export function dropUnpinned(
  context: LineageContext,
  after: number,
  last: number,
  limit: number,
): boolean {
  const versions = numbers(
    context,
    `delete from fact_versions where (fact, generation) in (
       select v.fact, v.generation from facts f cross join fact_versions v
       on v.fact = f.id and v.generation <= f.generation - iif(${UNPINNED_COPY}, 0, ${KEPT_GENERATIONS})
       where f.id > ? and f.id <= ?
       and not exists (select 1 from fact_edges where fact = v.fact and generation = v.generation)
       limit ${limit}
     ) returning fact`,
    after,
    last,
  );
  if (versions.length === limit) return false;
  context.sql.exec(
    `delete from facts as f where id > ? and id <= ? and ${UNPINNED_COPY}`,
    after,
    last,
  );
  return true;
}

/** Call once the edges that name them are gone. The holds end too, since their copies do. */
export function dropAllFacts(context: LineageContext): void {
  for (const table of ["fact_values", "fact_versions", "facts"])
    context.sql.exec(`delete from ${table}`);
  context.holds.clear();
  forgetClosures(context);
}
