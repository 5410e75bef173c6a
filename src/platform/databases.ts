import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { Refusal } from "#core/problem.ts";
import { within } from "./deadline.ts";
import { logError } from "./log.ts";

const TIMEOUT_MS = 10_000;

/** Runs queries on D1. Any failure, or no answer in time, becomes `unavailable`. */
export async function withD1<T>(
  binding: D1Database,
  work: (db: DrizzleD1Database) => PromiseLike<T>,
  timeoutMs = TIMEOUT_MS,
): Promise<T> {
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
