import { SERVICE } from "#core/access.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { Link } from "#core/chain.ts";
import { LIMITS, SERVICE_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type { PageQuery } from "#core/schemas/fields.ts";
import type { HistoryPage } from "#core/schemas/history.ts";
import type { Env } from "#platform/env.ts";
import { d1History } from "#platform/history/d1-store.ts";
import { type Stream, toEvent } from "#platform/history/store.ts";
import { callsTo } from "#platform/rpc.ts";

const FLUSHED_LINEAGES = 10;

/**
 * Looks something up in history, which trails the objects by a moment. The lineages that the first
 * look names are asked to ship their waiting events, and then it looks again. If the first look
 * names none, any lineage might hold the answer, so it waits until all have had time to ship.
 */
export async function caughtUp<T>(
  env: Env,
  look: () => Promise<T>,
  lineagesOf: (found: T) => string[],
): Promise<T> {
  const names = lineagesOf(await look());
  if (names.length === 0) await scheduler.wait(SERVICE_LIMITS.trailMs);
  await flushSome(env, names);
  return look();
}

/** Flushes the first few of these lineages. */
export async function flushSome(env: Env, names: string[]): Promise<void> {
  await Promise.all([...new Set(names)].slice(0, FLUSHED_LINEAGES).map((name) => flush(env, name)));
}

/**
 * Ships what a lineage has waiting, if it exists and answers.
 *
 * @returns Whether D1 is known to have all its events.
 */
export async function flush(env: Env, name: string): Promise<boolean> {
  try {
    return (await callsTo<LineageCalls>(env, "lineage", name, SERVICE)("flush", {})).pending === 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.problem.code === "lineage_not_found";
  }
}

/** One page of the events of a lineage or a source, oldest first. */
export async function historyPageOf(
  env: Env,
  stream: Stream,
  query: PageQuery,
): Promise<HistoryPage & { checkpoint?: Link | undefined }> {
  const { events, more, checkpoint } = await d1History(env).read(
    stream,
    query.after ?? 0,
    query.limit ?? LIMITS.defaultPageItems,
  );
  const next = more ? ((events.at(-1) ?? checkpoint)?.seq ?? null) : null;
  return { events: events.map(toEvent), next, checkpoint };
}
