import { and, desc, eq, lt, type SQL, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import type { Caller } from "#core/access.ts";
import { LIMITS } from "#core/limits.ts";
import { cutPage } from "#core/paging.ts";
import { invalidField } from "#core/problem.ts";
import type { DecisionPage, ReferenceQuery } from "#core/schemas/audit.ts";
import { boundDatabases, type Databases, withDatabase } from "#platform/databases.ts";
import { unaskedOf, withEachHistory, withHistoryOf } from "#platform/history/placement.ts";
import { streamName } from "#platform/history/store.ts";
import { events } from "#platform/tables/history.ts";
import { reachedBy, VERDICTS, withOutcomes } from "./decisions.ts";

/** A position is one number: a row's id, plus this for each database before the row's own. */
const IDS_PER_DATABASE = 2 ** 40;

/** The decisions that carry a reference, newest first, in the lineages that a key reaches. */
export async function findDecisions(
  env: Databases,
  caller: Caller,
  { reference, lineage, after, limit = LIMITS.defaultPageItems }: ReferenceQuery,
): Promise<DecisionPage> {
  async function load(db: DrizzleD1Database, among: SQL | undefined, ...order: SQL[]) {
    const rows = await db
      .select()
      .from(events)
      .where(and(eq(events.reference, reference), among, VERDICTS.any, reachedBy(caller)))
      .orderBy(...order, desc(events.id))
      .limit(limit + 1);
    return withOutcomes(db, rows);
  }
  const pageOf = (found: Awaited<ReturnType<typeof load>>) => {
    const { rows, next } = cutPage(found, limit, (row) => row.id);
    return { decisions: rows.map((row) => row.decision), next };
  };
  const older = after === undefined ? undefined : lt(events.id, after);

  if (lineage !== undefined) {
    const stream = { kind: "lineage", name: lineage } as const;
    const own = sql`+${events.stream} = ${streamName(stream)}`;
    return pageOf(await withHistoryOf(env, stream, (db) => load(db, and(own, older))));
  }

  // Within one database the index gives rows by id, with no sorting. Across several, only time orders them.
  const isSingle = boundDatabases(env).length === 1;
  const olderIn = isSingle || after === undefined ? () => older : await olderThan(env, after);
  const gathered = await withEachHistory(env, async (db, number) => {
    const rows = await load(db, olderIn(number), ...(isSingle ? [] : [desc(events.at)]));
    return rows.map((row) => ({ ...row, id: (number - 1) * IDS_PER_DATABASE + row.id }));
  });
  const rows = gathered.found.flat();
  if (!isSingle) rows.sort((a, b) => b.at - a.at || b.id - a.id);
  return { ...pageOf(rows), ...unaskedOf(gathered) };
}

/** For each database, the condition on rows that come after a position: by time, database and id. */
async function olderThan(env: Databases, position: number): Promise<(number: number) => SQL> {
  const own = Math.floor(position / IDS_PER_DATABASE) + 1;
  const id = position % IDS_PER_DATABASE;
  if (!boundDatabases(env).includes(own))
    throw invalidField("after", "must be the next of an earlier page");
  // If retention has dropped that row, all that is older is past its time too.
  const [{ at } = { at: 0 }] = await withDatabase(env, own, (db) =>
    db.select({ at: events.at }).from(events).where(eq(events.id, id)),
  );
  return (number) => sql`(${events.at}, ${number}, ${events.id}) < (${at}, ${own}, ${id})`;
}
