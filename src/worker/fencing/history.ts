import { and, desc, eq, like, sql } from "drizzle-orm";
import { type Attempt, attempt } from "#core/fencing/attempt.ts";
import { withD1 } from "#platform/databases.ts";
import { streamName, toEvent } from "#platform/history/store.ts";
import { events } from "#platform/tables/history.ts";

/** The last state of an attempt that its object has dropped. */
export async function attemptInHistory(
  d1: D1Database,
  lineage: string,
  attemptId: string,
): Promise<Attempt | undefined> {
  const stream = streamName({ kind: "lineage", name: lineage });
  const [last] = await withD1(d1, (db) =>
    db
      .select()
      .from(events)
      // The plus keeps SQLite from scanning the stream in place of using the reference's index.
      .where(
        and(
          eq(events.reference, attemptId),
          sql`+${events.stream} = ${stream}`,
          like(events.type, "attempt.%"),
        ),
      )
      .orderBy(desc(events.seq))
      .limit(1),
  );
  return last && attempt.parse(toEvent(last).data.attempt);
}
