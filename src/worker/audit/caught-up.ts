import { SERVICE } from "#core/access.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { Refusal } from "#core/problem.ts";
import type { Env } from "#platform/env.ts";
import { callsTo } from "#platform/rpc.ts";

/** A little more than an event takes to reach D1 by itself. */
const TRAIL_MS = 1200;
const FLUSHED_LINEAGES = 10;

/**
 * Looks something up in history, which trails the objects by a moment. The lineages that the first
 * look names are flushed. If it names none, any of them might hold the answer, so time must pass.
 */
export async function caughtUp<T>(
  env: Env,
  look: () => Promise<T>,
  lineagesOf: (found: T) => string[],
  given: string | undefined,
): Promise<T> {
  const names = given === undefined ? [...new Set(lineagesOf(await look()))] : [given];
  if (names.length === 0) await scheduler.wait(TRAIL_MS);
  await Promise.all(names.slice(0, FLUSHED_LINEAGES).map((name) => flush(env, name)));
  return look();
}

/** Ships what a lineage has waiting, if it exists and answers. */
export async function flush(env: Env, name: string): Promise<void> {
  try {
    await callsTo<LineageCalls>(env, "lineage", name, SERVICE)("flush", {});
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}
