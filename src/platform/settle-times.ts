import { sql } from "drizzle-orm";
import { type Databases, withFirstDatabase } from "./databases.ts";
import { settleTimes } from "./tables/settle-times.ts";

/** Stored rows have these bounds. What took longer than the last is under {@link LONGER}. */
export const SETTLE_BUCKETS_MS = [25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 65_000];
const LONGER = Number.MAX_SAFE_INTEGER;

export async function addSettleTimes(env: Databases, timesMs: number[]): Promise<void> {
  const rows = timesMs.map((ms) => [SETTLE_BUCKETS_MS.find((bound) => ms <= bound) ?? LONGER, ms]);
  await withFirstDatabase(env, (db) =>
    db
      .insert(settleTimes)
      .select(
        sql`select value ->> 0, count(*), sum(value ->> 1) from json_each(${JSON.stringify(rows)}) where true group by 1`,
      )
      .onConflictDoUpdate({
        target: settleTimes.upToMs,
        set: {
          changes: sql`changes + excluded.changes`,
          totalMs: sql`total_ms + excluded.total_ms`,
        },
      }),
  );
}
