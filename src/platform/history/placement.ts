// Which database holds a stream. It is chosen once, before the first shipment, and recorded in the
// first database. A lost object reads its used onceKeys back from its chain, so a stream is never
// looked for, or written, anywhere but where it was placed.

import { gt, sql } from "drizzle-orm";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import { Refusal } from "#core/problem.ts";
import { inPool } from "#shared/pool.ts";
import {
  boundDatabases,
  type Databases,
  FIRST_DATABASE,
  type Work,
  withDatabase,
  withFirstDatabase,
} from "../databases.ts";
import { placements, usedDatabases } from "../tables/placement.ts";
import { noneIfUnmigrated } from "../unmigrated.ts";
import { databaseWithRoom } from "./room.ts";
import { type Stream, streamName } from "./store.ts";

/** The platform lets six requests wait at once. */
const AT_ONCE = 6;

/** Retention leaves a checkpoint, so this stays true of a database once it is. */
const holds = (name: string) =>
  sql`(exists (select 1 from events where stream = ${name}) or exists (select 1 from checkpoints where stream = ${name}))`;

/** A stream that is older than the record of placements has no row there, and is in the first database. */
const placeOf = (name: string) =>
  sql`coalesce((select number from placements where stream = ${name}), case when ${holds(name)} then 1 end)`;

/** The database that holds a stream, as the first one knows it. Undefined if it has been given none. */
export function recordedPlace(env: Databases, stream: Stream): Promise<number | undefined> {
  return withFirstDatabase(env, async (db) => {
    const query = sql`select ${placeOf(streamName(stream))} as number`;
    const [row] = await noneIfUnmigrated(
      db,
      "placements",
      db.all<{ number: number | null }>(query),
    );
    return row ? (row.number ?? undefined) : FIRST_DATABASE;
  });
}

/** As {@link recordedPlace}, but it also finds a stream whose record went when the first database was rolled back. */
export async function findPlace(env: Databases, stream: Stream): Promise<number | undefined> {
  const recorded = await recordedPlace(env, stream);
  if (recorded !== undefined) return recorded;
  const { found, failure } = await withEachHistory(env, async (db, number) =>
    (await db.all(sql`select 1 where ${holds(streamName(stream))}`)).map(() => number),
  );
  const [number] = found.flat();
  if (number !== undefined) return record(env, stream, number);
  if (failure) throw failure;
  return undefined;
}

/** Gives a stream a database, unless it has one. Resolves to the one that it then has. */
export async function place(env: Databases, stream: Stream): Promise<number> {
  return record(env, stream, await databaseWithRoom(env, streamName(stream)));
}

/** One transaction, so of two tries that overlap the second learns what the first chose. */
function record(env: Databases, stream: Stream, chosen: number): Promise<number> {
  const name = streamName(stream);
  return withFirstDatabase(env, async (db) => {
    const [[row]] = await db.batch([
      db
        .insert(placements)
        .select(sql`select ${name}, coalesce(${placeOf(name)}, ${chosen}) where true`)
        .onConflictDoUpdate({ target: placements.stream, set: { number: sql`number` } })
        .returning({ number: placements.number }),
      ...(chosen === FIRST_DATABASE
        ? []
        : [db.insert(usedDatabases).values({ number: chosen }).onConflictDoNothing()]),
    ]);
    if (!row) throw new Error(`${name} was not placed.`);
    return row.number;
  });
}

/** Runs queries on the database that holds the history of one lineage or source. */
export async function withHistoryOf<T>(env: Databases, stream: Stream, work: Work<T>): Promise<T> {
  return withDatabase(env, (await findPlace(env, stream)) ?? FIRST_DATABASE, work);
}

export interface Gathered<T> {
  /** One result for each database that answered, in their order. */
  found: T[];
  /** The databases that did not, or that hold history and are not bound. */
  unasked: { number: number; refusal: Refusal }[];
  /** Why the first of those did not. Throw it in place of saying that something does not exist. */
  failure: Refusal | undefined;
}

/** Runs the same queries on each database that holds history. It rejects only if none answers. */
export async function withEachHistory<T>(
  env: Databases,
  work: (db: Parameters<Work<T>>[0], number: number) => PromiseLike<T>,
): Promise<Gathered<T>> {
  const bound = boundDatabases(env);
  let unbound: number[] = [];
  const ask = (number: number) =>
    withDatabase(env, number, async (db) => {
      if (number === FIRST_DATABASE) unbound = await usedAbove(db, bound.length);
      return { number, result: await work(db, number) };
    }).catch((refusal: unknown) => {
      if (!(refusal instanceof Refusal) || refusal.problem.code !== "unavailable") throw refusal;
      return { number, refusal };
    });
  const answers = await inPool(bound, AT_ONCE, ask);
  answers.push(...(await inPool(unbound, AT_ONCE, ask)));
  const found = answers.flatMap((answer) => ("result" in answer ? [answer.result] : []));
  const unasked = answers.filter((answer) => "refusal" in answer);
  const failure = unasked[0]?.refusal;
  if (found.length === 0) throw failure;
  return { found, unasked, failure };
}

/** What an answer that spans the databases says of those that it lacks. */
export function unaskedOf({ unasked }: Gathered<unknown>): { unaskedDatabases?: number[] } {
  return unasked.length > 0 ? { unaskedDatabases: unasked.map(({ number }) => number) } : {};
}

async function usedAbove(db: DrizzleD1Database, highest: number): Promise<number[]> {
  const query = db.select().from(usedDatabases).where(gt(usedDatabases.number, highest));
  return (await noneIfUnmigrated(db, "used_databases", query)).map(({ number }) => number);
}
