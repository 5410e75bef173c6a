import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { Refusal } from "#core/problem.ts";
import { within } from "./deadline.ts";
import type { Env } from "./env.ts";
import type { Stream } from "./history/store.ts";
import { logError } from "./log.ts";

// This is the only module that reads a D1 binding. A caller says which data it wants, and this
// module chooses the database. A deployment has one, which holds everything.

export type Databases = Pick<Env, "DB">;

/** Queries on one database. `$client` is there for SQL that drizzle cannot express. */
type Work<T> = (db: DrizzleD1Database & { $client: D1Database }) => PromiseLike<T>;

const TIMEOUT_MS = 10_000;

/** Runs queries on the database that holds keys, adapters, the directory and Cron's schedule. */
export function withFirstDatabase<T>(
  env: Databases,
  work: Work<T>,
  timeoutMs?: number,
): Promise<T> {
  return run(env.DB, work, timeoutMs);
}

/** Runs queries on the database that holds the history of one lineage or source. */
export function withHistoryOf<T>(env: Databases, _stream: Stream, work: Work<T>): Promise<T> {
  return run(env.DB, work);
}

/** Runs the same queries on each database that holds history, and gives one result for each. */
export async function withEachHistory<T>(env: Databases, work: Work<T>): Promise<[T]> {
  return [await run(env.DB, work)];
}

/** Any failure, or no answer in time, becomes `unavailable`. */
async function run<T>(binding: D1Database, work: Work<T>, timeoutMs = TIMEOUT_MS): Promise<T> {
  try {
    return await within(timeoutMs, work(drizzle(binding)));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    logError("d1_failed", error);
    throw new Refusal(
      "unavailable",
      "D1 did not answer. Try again, and check that its migrations are applied.",
    );
  }
}
