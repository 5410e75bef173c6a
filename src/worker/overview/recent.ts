import { and, between, eq, sql } from "drizzle-orm";
import { type Caller, isVisible } from "#core/access.ts";
import type { DenyingLineage, Period, Window } from "#core/schemas/overview.ts";
import { timestamp } from "#core/time.ts";
import type { Databases } from "#platform/databases.ts";
import { unaskedOf, withEachHistory } from "#platform/history/placement.ts";
import { firstStart, type Grouping, keyOf, PERIODS, UNNAMED } from "./period-counts.ts";
import { periods } from "./tables.ts";
import { catchUp } from "./tally.ts";

/** The denials of one lineage for one cause in one period, and where the last of them is. */
export interface Denials {
  lineage: string;
  count: number;
  lastAt: number;
  database: number;
  eventId: number;
}

export type Group = Grouping & { denials: Denials[] };

export interface Recent {
  periods: Period[];
  groups: Group[];
  behind: boolean;
  crowded: boolean;
  unaskedDatabases?: number[];
}

/** The counts of a window, from every database, for the lineages that a key may read. */
export async function recentDecisions(
  env: Databases,
  caller: Caller,
  window: Window,
): Promise<Recent> {
  const now = Date.now();
  const { ms, count } = PERIODS[window];
  const first = firstStart(window, now);
  const { start, allowed, denials } = periods;
  const allows = caller.prefixes ? periods.allows : sql`'[]'`.mapWith(periods.allows);
  const gathered = await withEachHistory(env, async (db, database) => {
    const isCurrent = await catchUp(db, now);
    const rows = await db
      .select({ start, allowed, denials, allows })
      .from(periods)
      .where(and(eq(periods.window, window), between(start, first, now)));
    return { isCurrent, rows: rows.map((row) => ({ ...row, database })) };
  });

  const shown = Array.from({ length: count }, (_, index) => ({
    at: timestamp(first + index * ms),
    allowed: 0,
    denied: 0,
    wouldDeny: 0,
  }));
  const groups = new Map<string, Group>();
  let crowded = false;
  for (const { database, ...row } of gathered.found.flatMap(({ rows }) => rows)) {
    const period = shown[(row.start - first) / ms];
    if (!period) continue;
    if (!caller.prefixes) period.allowed += row.allowed;
    for (const [lineage, allowed] of row.allows) {
      crowded ||= lineage === UNNAMED;
      if (isVisible(caller, lineage)) period.allowed += allowed;
    }
    for (const { shares, ...grouping } of row.denials) {
      const group = groups.get(keyOf(grouping)) ?? { ...grouping, denials: [] };
      for (const [lineage, count, lastAt, eventId] of shares) {
        crowded ||= lineage === UNNAMED;
        if (!isVisible(caller, lineage)) continue;
        period[group.shadow ? "wouldDeny" : "denied"] += count;
        group.denials.push({ lineage, count, lastAt, database, eventId });
      }
      if (group.denials.length > 0) groups.set(keyOf(group), group);
    }
  }
  return {
    periods: shown,
    groups: [...groups.values()],
    behind: gathered.found.some(({ isCurrent }) => !isCurrent),
    crowded,
    ...unaskedOf(gathered),
  };
}

/** Denials summed for each lineage, from the one with the most. */
export function byLineage(denials: Denials[]): DenyingLineage[] {
  const sums = new Map<string, { count: number; lastAt: number }>();
  for (const { lineage, count, lastAt } of denials) {
    const sum = sums.get(lineage) ?? { count: 0, lastAt };
    sums.set(lineage, { count: sum.count + count, lastAt: Math.max(sum.lastAt, lastAt) });
  }
  sums.delete(UNNAMED);
  return [...sums]
    .sort(([, a], [, b]) => b.count - a.count || b.lastAt - a.lastAt)
    .map(([name, { count, lastAt }]) => ({ name, count, lastAt: timestamp(lastAt) }));
}

/** The lineages that stopped an effect. A denial in shadow mode stopped none. */
export function denyingLineages({ groups }: Recent): DenyingLineage[] {
  return byLineage(groups.flatMap(({ shadow, denials }) => (shadow ? [] : denials)));
}
