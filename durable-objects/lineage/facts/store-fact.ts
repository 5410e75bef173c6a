// The only file that writes a lineage's `facts`, `fact_versions` and `fact_values`, and a test fails
// if another does. Each function leaves those tables and what closure.ts remembers of them in
// agreement, so a caller has nothing more to do. Call them inside a transaction.

import { CHANGE_REFUSED, changeWasHeard, isOutdated, MOVED, type Transition } from "#core/fact.ts";
import { KEPT_GENERATIONS, NARROWING_LIMITS } from "#core/limits.ts";
import type { Waiver } from "#core/schemas/observation.ts";
import { inserter, numbers, saver, scalar } from "#platform/object/statements.ts";
import { dropRows } from "../cleanup/drop-rows.ts";
import type { LineageContext } from "../context.ts";
import { forgetClosures, noteDoubt } from "../graph/closure.ts";
import { type Invalidation, invalidateFact } from "../graph/invalidate.ts";
import { judgePins } from "../pins/judge-pins.ts";
import { waitingPins } from "../pins/rows.ts";
import { isFaulted } from "../state.ts";
import { type FactRow, facts, factValues, factVersions } from "../tables.ts";
import { observationOf } from "./rows.ts";
import { PINNED_VERSION, sentValuesOf } from "./values.ts";

/** What happened to a fact. History records it as `fact.KIND`. */
export type FactEvent = Exclude<Transition["kind"], "unchanged"> | "replaced";

const saveFact = saver(facts);
const saveValue = saver(factValues);
const addValue = inserter(factValues, "on conflict do nothing");
const addVersion = inserter(factVersions, "on conflict do nothing");
const addPastValue = inserter(
  factVersions,
  `on conflict do update set value = excluded.value, recent_until = excluded.recent_until
   where value is null and digest = excluded.digest`,
);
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
  const invalidation = breakPins(context, before, fact)?.();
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
  const markStale = breakPins(context, before, fact);
  // A faulted lineage allows nothing until recovery has worked out every mark.
  if (!isFaulted(context)) markStale?.().faultOnOverflow();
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
  if (before) keepPastValue(context, before, fact);
  if (value !== undefined) saveValue(context, { fact: id, value });
  else if (before) context.sql.exec("delete from fact_values where fact = ?", id);
  storeSentValues(context, fact);
}

/** Moves a replaced value to its version, and drops the unpinned ones that are now too far behind. */
function keepPastValue(context: LineageContext, before: FactRow, after: FactRow): void {
  const { recentValueMs, recentGenerations, largeValueBytes, largeValueGenerations } =
    NARROWING_LIMITS;
  context.sql.exec(
    `update fact_versions set value = (select value from fact_values where fact = ?1), recent_until = ?3
     where fact = ?1 and generation = ?2 and exists (select 1 from fact_values where fact = ?1)`,
    before.id,
    before.generation,
    context.now + recentValueMs,
  );
  const drop = `update fact_versions as v set value = null, recent_until = null
    where fact = ?1 and generation >= ?2 - ?4 and generation < ?3 - ?4
    and length(cast(value as blob)) > ?5 and not ${PINNED_VERSION}`;
  const range = [before.id, before.generation, after.generation];
  context.sql.exec(drop, ...range, recentGenerations, 0);
  context.sql.exec(drop, ...range, largeValueGenerations, largeValueBytes);
}

/** Stores what a copy's source has sent. A past generation may be one that the lineage never saw. */
function storeSentValues(context: LineageContext, fact: FactRow): void {
  if (fact.source === "") return;
  for (const { generation, version, digest, value } of sentValuesOf(context, fact).values()) {
    if (value === null || generation > fact.generation) continue;
    if (generation === fact.generation) {
      if (digest === fact.digest) addValue(context, { fact: fact.id, value });
      continue;
    }
    const recentUntil = context.now + NARROWING_LIMITS.recentValueMs;
    addPastValue(context, { fact: fact.id, generation, version, digest, value, recentUntil });
  }
}

/** Stores the values that have arrived for a copy, and judges the pins that were waiting for them. */
export function takeSentValues(context: LineageContext, fact: FactRow): void {
  storeSentValues(context, fact);
  if (waitingPins(context, fact).length === 0) return;
  const broken = judgePins(context, fact, fact.generation);
  if (!broken?.length) return;
  const invalidation = invalidateFact(context, fact.id, undefined, broken);
  context.record("fact.judged", { ...observationOf(context, fact), ...invalidation.summary });
  invalidation.faultOnOverflow();
}

/**
 * Decides which pins a write breaks, if it outdates a generation: every whole pin on that, and the
 * narrow pins that do not hold on the new one.
 *
 * @returns What marks the revisions that required them.
 */
function breakPins(
  context: LineageContext,
  before: FactRow | undefined,
  fact: FactRow,
): (() => Invalidation) | undefined {
  if (!before || !isOutdated(fact, before.generation)) return undefined;
  const broken = judgePins(context, fact, before.generation);
  return () => invalidateFact(context, fact.id, before.generation, broken);
}

/** Gives a fact its value, if it was known only by its digest. The caller has compared the two. */
export function storeMissingValue(context: LineageContext, fact: FactRow, value: string): void {
  if (!isOutdated(fact, fact.generation)) addValue(context, { fact: fact.id, value });
}

export function storeWaiver(context: LineageContext, fact: FactRow, waiver: Waiver | null): void {
  const text = waiver && JSON.stringify(waiver);
  context.sql.exec("update facts set waiver = ? where id = ?", text, fact.id);
}

/**
 * For a store that may have missed changes: none of its own facts counts until it is read again.
 *
 * @param ids Only these, for a store that is loaded a page at a time.
 */
export function suspectOwnFacts(context: LineageContext, cause: string, ids?: number[]): void {
  const among = ids ? [JSON.stringify(ids)] : [];
  const own = ids ? "id in (select value from json_each(?)) and +source = ''" : "source = ''";
  context.sql.exec(
    `update facts set state = 'suspect', doubt_at = ?, waiver = null,
     cause = iif(cause in (?, ?), cause, ?)
     where ${own} and state in ('current', 'suspect')`,
    context.now,
    MOVED,
    CHANGE_REFUSED,
    cause,
    ...among,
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
  row: typeof factVersions.$inferInsert,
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
       and not exists (select 1 from narrow_pins where fact = f.id and judged_to is not null)
       and not ${PINNED_VERSION}
       limit ${limit}
     ) returning fact`,
    after,
    last,
  );
  if (versions.length === limit) return false;
  context.sql.exec(
    `delete from fact_values where fact in (
       select id from facts f where id > ? and id <= ? and ${UNPINNED_COPY})`,
    after,
    last,
  );
  context.sql.exec(
    `delete from facts as f where id > ? and id <= ? and ${UNPINNED_COPY}`,
    after,
    last,
  );
  return true;
}

/**
 * Drops the past values that nothing pins and that were no longer recent at `asOf`, among the same
 * facts as {@link dropUnpinned}.
 *
 * @returns Whether it ended before `limit`, and if so when the next one stops being recent.
 */
export function dropPastValues(
  context: LineageContext,
  [after, last]: [number, number],
  asOf: number,
  limit: number,
): { done: boolean; dropAt?: number | null } {
  const unpinned = `fact_versions v where fact > ?1 and fact <= ?2 and value is not null and not ${PINNED_VERSION}`;
  const dropped = numbers(
    context,
    `update fact_versions set value = null, recent_until = null where (fact, generation) in (
       select fact, generation from ${unpinned} and coalesce(recent_until, 0) <= ?3 limit ${limit}
     ) returning fact`,
    after,
    last,
    asOf,
  );
  if (dropped.length === limit) return { done: false };
  return {
    done: true,
    dropAt: scalar(context, `select min(recent_until) from ${unpinned}`, after, last),
  };
}

/** Drops facts as {@link dropRows} does. Call once the edges that name them are gone. */
export function dropFacts(context: LineageContext, limit: number): number {
  forgetClosures(context);
  return dropRows(context, ["narrow_pins", "fact_values", "fact_versions", "facts"], limit);
}
