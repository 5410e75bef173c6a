import { and, desc, eq, like, sql } from "drizzle-orm";
import { type Attempt, attempt } from "#core/fencing/attempt.ts";
import type { Databases } from "#platform/databases.ts";
import { eventOfRow } from "#platform/history/packing.ts";
import { withHistoryOf } from "#platform/history/placement.ts";
import { streamName } from "#platform/history/store.ts";
import { events } from "#platform/tables/history.ts";

/** The last state of an attempt that its object has dropped. */
export async function attemptInHistory(
  env: Databases,
  lineage: string,
  attemptId: string,
): Promise<Attempt | undefined> {
  const stream = { kind: "lineage", name: lineage } as const;
  const [last] = await withHistoryOf(env, stream, (db) =>
    db
      .select()
      .from(events)
      // The plus keeps SQLite from scanning the stream in place of using the reference's index.
      .where(
        and(
          eq(events.reference, attemptId),
          sql`+${events.stream} = ${streamName(stream)}`,
          like(events.type, "attempt.%"),
        ),
      )
      .orderBy(desc(events.seq))
      .limit(1),
  );
  return last && attempt.parse(eventOfRow(last).data.attempt);
}
