import { and, desc, eq, gte, inArray, lt, or, type SQL, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import { type Caller, visiblePrefixes } from "#core/access.ts";
import { ALLOW_TYPES, decisionRecordOf } from "#core/decision-record.ts";
import { LIMITS, SERVICE_LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import type { Refusal } from "#core/problem.ts";
import type { DecisionPage, DecisionQuery } from "#core/schemas/audit.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import type { Databases } from "#platform/databases.ts";
import { eventOfRow } from "#platform/history/packing.ts";
import { withEachHistory, withHistoryOf } from "#platform/history/placement.ts";
import { streamName } from "#platform/history/store.ts";
import { events, IS_DENIAL } from "#platform/tables/history.ts";

const allows = inArray(events.type, ALLOW_TYPES);
export const VERDICTS = { allowed: allows, denied: IS_DENIAL, any: or(allows, IS_DENIAL) };

/** The `+` keeps SQLite on the narrower index of the query that this is part of. */
export function reachedBy(caller: Caller): SQL | undefined {
  const prefixes = visiblePrefixes(caller);
  return (
    prefixes &&
    sql`exists (select 1 from json_each(${JSON.stringify(prefixes)}) where instr(+${events.stream}, 'lineage/' || value) = 1)`
  );
}

/** A lineage's decisions, newest first. Except of denials, a page may be short, or empty, and still have a `next`. */
export function listDecisions(
  env: Databases,
  lineage: string,
  lastSeq: number,
  { after = Infinity, limit = LIMITS.defaultPageItems, verdict }: DecisionQuery,
): Promise<DecisionPage> {
  const before = Math.min(after, lastSeq + 1);
  // Denials have an index of their own, so nothing is read past to find them.
  const from = verdict === "denied" ? 1 : Math.max(1, before - SERVICE_LIMITS.scannedEvents);
  const stream = { kind: "lineage", name: lineage } as const;
  const ofLineage = eq(events.stream, streamName(stream));
  return withHistoryOf(env, stream, async (db) => {
    const found = await db
      .select()
      .from(events)
      .where(
        and(ofLineage, gte(events.seq, from), lt(events.seq, before), VERDICTS[verdict ?? "any"]),
      )
      .orderBy(desc(events.seq))
      .limit(limit + 1);
    const { rows, next } = cutPage(found, limit, (row) => row.seq);
    const [older] =
      next === null && from > 1
        ? await db
            .select({ seq: events.seq })
            .from(events)
            .where(and(ofLineage, lt(events.seq, from)))
            .limit(1)
        : [];
    const decisions = (await withOutcomes(db, rows)).map((row) => row.decision);
    return { decisions, next: older ? from : next };
  });
}

/**
 * A decision's own event and those that followed from it, in order. If there are none, `failure`
 * says whether a database that may hold them could not be asked.
 */
export async function eventsOfDecision(
  env: Databases,
  caller: Caller,
  decisionId: string,
): Promise<{ events: HistoryEvent[]; failure: Refusal | undefined }> {
  const about = and(eq(events.subject, decisionId), reachedBy(caller));
  const { found, failure } = await withEachHistory(env, (db) => {
    const ids = () => db.select({ id: events.id }).from(events).where(about);
    const first = ids().orderBy(events.id).limit(1);
    const latest = ids().orderBy(desc(events.id)).limit(SERVICE_LIMITS.eventsPerDecision);
    return db
      .select()
      .from(events)
      .where(sql`${events.id} in (select id from ${first} union select id from ${latest})`)
      .orderBy(events.id);
  });
  return { events: found.flat().map(eventOfRow), failure };
}

/** Each row's decision, with the last outcome that was reported for it. */
export async function withOutcomes(db: DrizzleD1Database, rows: (typeof events.$inferSelect)[]) {
  const allowed = rows.filter(({ type }) => ALLOW_TYPES.includes(type));
  const ids = JSON.stringify(allowed.map((row) => row.subject));
  const ofAllowed = sql`${events.subject} in (select value from json_each(${ids}))`;
  const reports =
    allowed.length === 0
      ? []
      : await db
          .select()
          .from(events)
          .where(and(ofAllowed, eq(events.type, "outcome.reported")));
  const later = reports.sort((a, b) => a.id - b.id).map(eventOfRow);
  return rows.map((row) => ({
    id: row.id,
    at: row.at,
    decision: decisionRecordOf(eventOfRow(row), later),
  }));
}
