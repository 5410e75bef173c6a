import { inArray } from "drizzle-orm";
import type { Caller } from "#core/access.ts";
import { decisionRecordOf } from "#core/decision-record.ts";
import { OVERVIEW_LIMITS } from "#core/limits.ts";
import type { DecisionRecord } from "#core/schemas/audit.ts";
import type { CauseList, Overview, OverviewQuery } from "#core/schemas/overview.ts";
import { timestamp } from "#core/time.ts";
import { type Databases, withDatabase } from "#platform/databases.ts";
import { eventOfRow } from "#platform/history/packing.ts";
import { events } from "#platform/tables/history.ts";
import { listOpenApprovals } from "../audit/approvals.ts";
import { byLineage, type Denials, denyingLineages, type Group, recentDecisions } from "./recent.ts";

const { shownCauses, shownLineages, shownOfEach, countedApprovals } = OVERVIEW_LIMITS;

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

/** What is being denied, and what waits, in the lineages that a key may read. No lineage is asked. */
export async function overviewOf(
  env: Databases,
  caller: Caller,
  { window = "hour" }: OverviewQuery,
): Promise<Overview> {
  const [recent, inbox] = await Promise.all([
    recentDecisions(env, caller, window),
    listOpenApprovals(env, caller, { limit: countedApprovals }),
  ]);
  const { groups, ...counts } = recent;
  const [denied, wouldDeny] = await Promise.all([
    causeList(
      env,
      groups.filter(({ shadow }) => !shadow),
    ),
    causeList(
      env,
      groups.filter(({ shadow }) => shadow),
    ),
  ]);
  const lineages = denyingLineages(recent);
  return {
    window,
    allowed: sum(counts.periods.map(({ allowed }) => allowed)),
    denied,
    wouldDeny,
    lineageCount: lineages.length,
    lineages: lineages.slice(0, shownLineages),
    approvals: {
      waiting: inbox.approvals.length,
      more: inbox.next !== null,
      oldest: inbox.approvals.slice(0, shownOfEach),
    },
    ...counts,
    unaskedDatabases: counts.unaskedDatabases ?? inbox.unaskedDatabases,
  };
}

async function causeList(env: Databases, groups: Group[]): Promise<CauseList> {
  const ranked = groups
    .map(({ cause, denials }) => ({
      cause,
      denials,
      count: sum(denials.map(({ count }) => count)),
      last: denials.reduce((a, b) => (b.lastAt >= a.lastAt ? b : a)),
    }))
    .sort((a, b) => b.count - a.count || b.last.lastAt - a.last.lastAt);
  const shown = ranked.slice(0, shownCauses);
  const latest = await decisionsAt(
    env,
    shown.map(({ last }) => last),
  );
  return {
    count: sum(ranked.map(({ count }) => count)),
    causes: shown.map(({ cause, denials, count, last }) => {
      const lineages = byLineage(denials);
      return {
        cause,
        count,
        lastAt: timestamp(last.lastAt),
        lineageCount: lineages.length,
        lineages: lineages.slice(0, shownOfEach),
        latest: latest.get(last),
      };
    }),
    otherCauses: ranked.length - shown.length,
  };
}

async function decisionsAt(
  env: Databases,
  places: Denials[],
): Promise<Map<Denials, DecisionRecord>> {
  const found = new Map<Denials, DecisionRecord>();
  for (const number of new Set(places.map(({ database }) => database))) {
    const here = places.filter(({ database }) => database === number);
    const ids = here.map(({ eventId }) => eventId);
    const rows = await withDatabase(env, number, (db) =>
      db.select().from(events).where(inArray(events.id, ids)),
    );
    for (const place of here) {
      const row = rows.find(({ id }) => id === place.eventId);
      if (row) found.set(place, decisionRecordOf(eventOfRow(row), []));
    }
  }
  return found;
}
