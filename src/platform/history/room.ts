import { sha256Hex } from "#core/digest.ts";
import { Refusal } from "#core/problem.ts";
import {
  boundDatabases,
  type Databases,
  databaseLimitBytes,
  FIRST_DATABASE,
  withDatabase,
} from "../databases.ts";

/** The rest of a database is left to the streams that it has, which cannot move. */
const OPEN_UNTIL = 0.8;
/** The first also lists and places the streams of all the others. */
const FIRST_OPEN_UNTIL = 0.5;

/** Another database will do, so a slow one is not waited for. */
const PROBE_TIMEOUT_MS = 3000;

/** Whether a database of this size should be given new streams. */
export function hasRoom(env: Databases, number: number, sizeBytes: number): boolean {
  const isShared = number === FIRST_DATABASE && boundDatabases(env).length > 1;
  return sizeBytes < databaseLimitBytes(env) * (isShared ? FIRST_OPEN_UNTIL : OPEN_UNTIL);
}

/**
 * Chooses a database for a new stream: the first that answers and has room, in an order that the
 * name shuffles. That spreads streams evenly, usually for one query. If none has room, the smallest.
 */
export async function databaseWithRoom(env: Databases, stream: string): Promise<number> {
  const bound = boundDatabases(env);
  if (bound.length === 1) return FIRST_DATABASE;
  const shuffled = bound
    .map((number) => ({ number, rank: sha256Hex(`${number}/${stream}`) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  let smallest = { number: FIRST_DATABASE, sizeBytes: Infinity };
  for (const { number } of shuffled) {
    const sizeBytes = await sizeOf(env, number);
    if (hasRoom(env, number, sizeBytes)) return number;
    if (sizeBytes < smallest.sizeBytes) smallest = { number, sizeBytes };
  }
  return smallest.number;
}

/** Infinite for a database that does not answer, or has no tables yet. */
async function sizeOf(env: Databases, number: number): Promise<number> {
  try {
    const probe = "select 1 from events limit 0";
    const { meta } = await withDatabase(
      env,
      number,
      (db) => db.$client.prepare(probe).all(),
      PROBE_TIMEOUT_MS,
    );
    return meta.size_after;
  } catch (error) {
    if (error instanceof Refusal) return Infinity;
    throw error;
  }
}
