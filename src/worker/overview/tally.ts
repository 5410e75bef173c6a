// Decisions are counted from history after they have reached it, so a decision writes no row for this.
// Each database counts its own events, once each, from where the last step stopped. Cron takes steps,
// and so does whoever asks for the counts.

import { and, eq, gt, lt, or, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import type { DenialCode } from "#core/codes.ts";
import { ALLOW_TYPES, lineageOfStream } from "#core/decision-record.ts";
import { causeOf } from "#core/denial-cause.ts";
import { OVERVIEW_LIMITS, WINDOWS } from "#core/limits.ts";
import { fitPage } from "#core/paging.ts";
import { decisionDetails } from "#core/schemas/audit.ts";
import type { Window } from "#core/schemas/overview.ts";
import type { Databases } from "#platform/databases.ts";
import { type EventRow, IS_SHADOWED, unpacked } from "#platform/history/packing.ts";
import { withEachHistory } from "#platform/history/placement.ts";
import { logError } from "#platform/log.ts";
import { events, IS_DENIAL } from "#platform/tables/history.ts";
import { firstStart, type Grouping, PeriodCounts, startOf } from "./period-counts.ts";
import { periods, type Totals, tally } from "./tables.ts";

const STEP_EVENTS = 5000;
/** Only denials are read whole. */
const STEP_BYTES = 400_000;

interface Counted {
  id: number;
  lineage: string;
  at: number;
  allowed: boolean;
  denials: (Grouping & { code: DenialCode })[];
}

const reasons = decisionDetails.pick({
  code: true,
  changed: true,
  suspect: true,
  rule: true,
  shadow: true,
  wouldDeny: true,
});

/** Cron's share of the counting. */
export async function tallyHistory(env: Databases, now: number): Promise<void> {
  await withEachHistory(env, (db) => catchUp(db, now, OVERVIEW_LIMITS.stepsPerCron));
}

/** Counts what is new, and resolves to whether that was all. A failure leaves the counts behind, and readable. */
export async function catchUp(
  db: DrizzleD1Database,
  now: number,
  steps: number = OVERVIEW_LIMITS.stepsPerRequest,
): Promise<boolean> {
  try {
    for (let step = 0; step < steps; step++) if (await takeStep(db, now)) return true;
  } catch (error) {
    logError("tally_failed", error);
  }
  return false;
}

async function takeStep(db: DrizzleD1Database, now: number): Promise<boolean> {
  const { id, stream, type, at, body } = events;
  const bytes = sql<number>`iif(${or(IS_DENIAL, IS_SHADOWED)}, length(${body}), 0)`.as("bytes");
  const [[state], unread] = await db.batch([
    db.select().from(tally),
    db
      .select({ id, stream, type, at, bytes })
      .from(events)
      .where(gt(id, sql`(select passed from ${tally})`))
      .orderBy(id)
      .limit(STEP_EVENTS),
  ]);
  const taken = fitPage(unread, STEP_BYTES, (event) => event.bytes);
  const last = taken.at(-1);
  if (!state || !last) return true;

  const wanted = JSON.stringify(taken.filter((event) => event.bytes > 0).map((event) => event.id));
  const whole = await db
    .select()
    .from(events)
    .where(sql`${id} in (select value from json_each(${wanted}))`);
  const denialsById = new Map(whole.map((row) => [row.id, denialsOf(row)]));
  const decisions = taken
    .map((event) => ({
      id: event.id,
      at: event.at,
      lineage: lineageOfStream(event.stream),
      allowed: ALLOW_TYPES.includes(event.type),
      denials: denialsById.get(event.id) ?? [],
    }))
    .filter(({ allowed, denials }) => allowed || denials.length > 0);

  // Of two steps that start from one place, only the first to finish changes anything.
  const isFirst = sql`(select passed from ${tally}) = ${state.passed}`;
  const writes = await Promise.all(
    WINDOWS.map((window) => countPeriods(db, window, decisions, now)),
  );
  const saves = writes.flat().map(({ window, start, allowed, denials, allows }) =>
    db
      .insert(periods)
      .select(
        sql`select ${window}, ${start}, ${allowed}, ${JSON.stringify(denials)}, ${JSON.stringify(allows)} where ${isFirst}`,
      )
      .onConflictDoUpdate({
        target: [periods.window, periods.start],
        set: {
          allowed: sql`excluded.allowed`,
          denials: sql`excluded.denials`,
          allows: sql`excluded.allows`,
        },
      }),
  );
  const isOld = WINDOWS.map((window) =>
    and(eq(periods.window, window), lt(periods.start, firstStart(window, now))),
  );
  await db.batch([
    db.delete(periods).where(or(...isOld)),
    ...saves,
    db
      .update(tally)
      .set({ passed: last.id, totals: addTo(state.totals, decisions) })
      .where(isFirst),
  ]);
  return taken.length === unread.length && unread.length < STEP_EVENTS;
}

/** A damaged event is passed over: `history verify` names it, and the counting must not stop at it. */
function denialsOf(row: EventRow): Counted["denials"] {
  try {
    const {
      code,
      shadow = false,
      wouldDeny = [],
      ...rest
    } = reasons.parse(JSON.parse(unpacked(row).body).data);
    return code
      ? [{ code, shadow, cause: causeOf({ code, ...rest }) }]
      : wouldDeny.map((one) => ({ code: one.code, shadow: true, cause: causeOf(one) }));
  } catch (error) {
    logError("event_not_counted", error, { stream: row.stream, seq: String(row.seq) });
    return [];
  }
}

/** The rows of the periods in which these decisions fall, with the decisions added. */
async function countPeriods(
  db: DrizzleD1Database,
  window: Window,
  decisions: Counted[],
  now: number,
) {
  const shown = decisions.filter(({ at }) => at >= firstStart(window, now));
  if (shown.length === 0) return [];
  const starts = JSON.stringify([...new Set(shown.map(({ at }) => startOf(window, at)))]);
  const rows = await db
    .select()
    .from(periods)
    .where(
      and(
        eq(periods.window, window),
        sql`${periods.start} in (select value from json_each(${starts}))`,
      ),
    );
  const counted = new Map(rows.map((row) => [row.start, new PeriodCounts(row)]));
  for (const decision of shown) {
    const start = startOf(window, decision.at);
    const counts = counted.get(start) ?? new PeriodCounts();
    counted.set(start, counts);
    if (decision.allowed) counts.allow(decision.lineage);
    for (const { code, ...grouping } of decision.denials) counts.deny(grouping, code, decision);
  }
  return Array.from(counted, ([start, counts]) => ({ window, start, ...counts.stored() }));
}

function addTo({ decided, wouldDeny }: Totals, decisions: Counted[]): Totals {
  for (const { allowed, denials } of decisions) {
    if (allowed) decided.allowed = (decided.allowed ?? 0) + 1;
    for (const { code, shadow } of denials) {
      const counts = shadow ? wouldDeny : decided;
      counts[code] = (counts[code] ?? 0) + 1;
    }
  }
  return { decided, wouldDeny };
}
