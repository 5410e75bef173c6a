import { and, desc, eq, gte, inArray, like, lt, or, type SQL, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import { type Caller, visiblePrefixes } from "#core/access.ts";
import { ALLOW_TYPES, decisionRecordOf } from "#core/decision-record.ts";
import { LIMITS, SERVICE_LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import type { DecisionPage, DecisionQuery, ReferenceQuery } from "#core/schemas/audit.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { type Databases, withEachHistory, withHistoryOf } from "#platform/databases.ts";
import { streamName, toEvent } from "#platform/history/store.ts";
import { events } from "#platform/tables/history.ts";

const allows = inArray(events.type, ALLOW_TYPES);
const denials = like(events.type, "%.denied");
const VERDICTS = { allowed: allows, denied: denials, any: or(allows, denials) };

/** The `+` keeps SQLite on the narrower index of the query that this is part of. */
function reachedBy(caller: Caller): SQL | undefined {
  const prefixes = visiblePrefixes(caller);
  return (
    prefixes &&
    sql`exists (select 1 from json_each(${JSON.stringify(prefixes)}) where instr(+${events.stream}, 'lineage/' || value) = 1)`
  );
}

/** A lineage's decisions, newest first. A page may be short, or empty, and still have a `next`. */
export function listDecisions(
  env: Databases,
  lineage: string,
  lastSeq: number,
  { after = Infinity, limit = LIMITS.defaultPageItems, verdict }: DecisionQuery,
): Promise<DecisionPage> {
  const before = Math.min(after, lastSeq + 1);
  const from = Math.max(1, before - SERVICE_LIMITS.scannedEvents);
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
      next === null
        ? await db
            .select({ seq: events.seq })
            .from(events)
            .where(and(ofLineage, lt(events.seq, from)))
            .limit(1)
        : [];
    return { decisions: await withOutcomes(db, rows), next: older ? from : next };
  });
}

/** The decisions that carry a reference, newest first, in the lineages that a key reaches. */
export async function findDecisions(
  env: Databases,
  caller: Caller,
  { reference, lineage, after, limit = LIMITS.defaultPageItems }: ReferenceQuery,
): Promise<DecisionPage> {
  const [page] = await withEachHistory(env, async (db) => {
    const found = await db
      .select()
      .from(events)
      .where(
        and(
          eq(events.reference, reference),
          after === undefined ? undefined : lt(events.id, after),
          lineage === undefined
            ? undefined
            : sql`+${events.stream} = ${streamName({ kind: "lineage", name: lineage })}`,
          VERDICTS.any,
          reachedBy(caller),
        ),
      )
      .orderBy(desc(events.id))
      .limit(limit + 1);
    const { rows, next } = cutPage(found, limit, (row) => row.id);
    return { decisions: await withOutcomes(db, rows), next };
  });
  return page;
}

/** A decision's own event and those that followed from it, in order. */
export async function eventsOfDecision(
  env: Databases,
  caller: Caller,
  decisionId: string,
): Promise<HistoryEvent[]> {
  const about = and(eq(events.subject, decisionId), reachedBy(caller));
  const found = await withEachHistory(env, (db) =>
    db.batch([
      db.select().from(events).where(about).orderBy(events.id).limit(1),
      db
        .select()
        .from(events)
        .where(about)
        .orderBy(desc(events.id))
        .limit(SERVICE_LIMITS.eventsPerDecision),
    ]),
  );
  return found
    .flatMap(([first, latest]) => [
      ...first,
      ...latest.reverse().filter((row) => row.id !== first[0]?.id),
    ])
    .map(toEvent);
}

async function withOutcomes(db: DrizzleD1Database, rows: (typeof events.$inferSelect)[]) {
  const ids = JSON.stringify(rows.map((row) => row.subject));
  const reports = await db
    .select()
    .from(events)
    .where(
      and(
        sql`${events.subject} in (select value from json_each(${ids}))`,
        eq(events.type, "outcome.reported"),
      ),
    );
  const later = reports.sort((a, b) => a.id - b.id).map(toEvent);
  return rows.map((row) => decisionRecordOf(toEvent(row), later));
}
