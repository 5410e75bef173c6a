import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import { Refusal } from "#core/problem.ts";
import { within } from "./deadline.ts";
import { type Env, numberSetting, type Settings } from "./env.ts";
import { logError } from "./log.ts";
import { rootMessage, spentQuota } from "./quota.ts";

// This is the only module that reads a D1 binding. Databases are numbered from 1, and bound as DB,
// DB_2, DB_3 and so on. history/placement.ts knows which of them holds a stream.

export type Databases = Pick<Env, "DB" | `DB_${number}`> & Settings;

/** Queries on one database. `$client` is there for SQL that drizzle cannot express. */
export type Work<T> = (db: DrizzleD1Database & { $client: D1Database }) => PromiseLike<T>;

export const FIRST_DATABASE = 1;

const TIMEOUT_MS = 10_000;
const PAID_LIMIT_MB = 10_000;

function bindingOf(env: Databases, number: number): D1Database | undefined {
  return number === FIRST_DATABASE ? env.DB : env[`DB_${number}`];
}

export function boundDatabases(env: Databases): number[] {
  const numbers = [FIRST_DATABASE];
  while (bindingOf(env, numbers.length + 1)) numbers.push(numbers.length + 1);
  return numbers;
}

/** How large the account's plan lets one database grow, which the platform does not tell. */
export function databaseLimitBytes(env: Databases): number {
  return numberSetting(env, "STILLHOLDS_D1_LIMIT_MB", PAID_LIMIT_MB) * 1_000_000;
}

/** Runs queries on the database that holds keys, rules, adapters, the directory and Cron's schedule. */
export function withFirstDatabase<T>(
  env: Databases,
  work: Work<T>,
  timeoutMs?: number,
): Promise<T> {
  return withDatabase(env, FIRST_DATABASE, work, timeoutMs);
}

/** Any failure, or no answer in time, becomes `unavailable`. */
export async function withDatabase<T>(
  env: Databases,
  number: number,
  work: Work<T>,
  timeoutMs = TIMEOUT_MS,
): Promise<T> {
  const name = number === FIRST_DATABASE ? "D1" : `D1 database ${number}`;
  const binding = bindingOf(env, number);
  if (!binding) {
    throw new Refusal(
      "unavailable",
      `${name} holds history and is not bound. Deploy or serve with --history-databases ${number} or more.`,
    );
  }
  try {
    return await within(timeoutMs, work(drizzle(binding)));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    logError("d1_failed", error, { database: String(number) });
    const detail = /no such (table|column)|has no column named/.test(rootMessage(error))
      ? `${name} lacks a table or a column. Check that its migrations are applied.`
      : `${name} did not answer. Try again.`;
    throw spentQuota(error, name) ?? new Refusal("unavailable", detail);
  }
}
