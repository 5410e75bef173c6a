// A repeated `Idempotency-Key` or `callId` finds the lease of its first try. A restore, a rollback or
// a deletion loses the leases, so the keys that were allowed are kept here, and their repeats denied.

import * as z from "zod";
import { spellingsOf } from "#core/idempotency-key.ts";
import { KEPT_MS, SWEEP_EVERY_MS } from "#core/limits.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import type { Job } from "#platform/object/host.ts";
import { inserter, scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { usedRequests } from "./tables.ts";

type UsedRequest = typeof usedRequests.$inferSelect;

const STEP_ROWS = 10_000;
/** A key counts for this much longer, as a lease does until its sweep. */
const LATE_MS = SWEEP_EVERY_MS.leases;

/** SQL for when a used lease stops answering for its request. */
export const REQUEST_KEPT_UNTIL = `max(expires_at, coalesce(json_extract(usage, '$.retry.until'), 0)) + ${KEPT_MS.consumedLease}`;

const selectByKey = selecter(usedRequests, "where request_key = ? and keep_until > ?");
export const addUsedRequest = inserter(usedRequests, "on conflict do nothing");

const allow = z.object({
  decisionId: z.string(),
  closureDigest: z.string(),
  effectDigest: z.string(),
  expiresAt: z.string(),
  retryUntil: z.string().optional(),
  requestKey: z.string().nullable().optional(),
});

/** The first release recorded no request keys. Its allows stand for any key on the same revision and effect. */
const anyKeyFor = (closureDigest: string, effectDigest: string) =>
  `any/${closureDigest}/${effectDigest}`;

/** The request keys under which an earlier try may be stored. An `Idempotency-Key` has two forms. */
export function requestKeysLike(requestKey: string | null): string[] {
  if (requestKey === null) return [];
  if (!requestKey.startsWith("key/")) return [requestKey];
  return spellingsOf(requestKey.slice("key/".length)).map((key) => `key/${key}`);
}

/** The decision that allowed this request before its lease was lost, if one did. */
export function requestUse(
  context: LineageContext,
  { closureDigest }: { closureDigest: string },
  { requestKey, effectDigest }: { requestKey: string | null; effectDigest: string },
): string | undefined {
  if (requestKey === null) return undefined;
  // Most lineages have lost no lease, and then this one statement saves two or three.
  if (scalar(context, "select 1 from used_requests limit 1") === null) return undefined;
  const keys = [...requestKeysLike(requestKey), anyKeyFor(closureDigest, effectDigest)];
  return keys.flatMap((key) => selectByKey(context, key, context.now - LATE_MS))[0]?.decisionId;
}

/** Call before the leases with an id up to `last` are removed. */
export function keepUsedRequests(context: LineageContext, last = Number.MAX_SAFE_INTEGER): void {
  const used = `select decision_id as decisionId, request_key as requestKey, ${REQUEST_KEPT_UNTIL} as keepUntil
    from leases where decision_id is not null and ${REQUEST_KEPT_UNTIL} > ? and id <= ?`;
  const values = [context.now - LATE_MS, last];
  // One statement is quicker for many rows, but would make a small store grow.
  if (context.sql.isSmall) {
    for (const row of context.sql.exec<UsedRequest>(used, ...values).toArray())
      addUsedRequest(context, row);
  } else {
    const into = "insert or ignore into used_requests (decision_id, request_key, keep_until)";
    context.sql.exec(`${into} ${used}`, ...values);
  }
}

export function replayRequest(context: LineageContext, { type, data }: HistoryEvent): void {
  if (type !== "gate.allowed") return;
  const { decisionId, closureDigest, effectDigest, expiresAt, ...event } = allow.parse(data);
  const { requestKey = anyKeyFor(closureDigest, effectDigest), retryUntil = expiresAt } = event;
  const keepUntil = Math.max(Date.parse(expiresAt), Date.parse(retryUntil)) + KEPT_MS.consumedLease;
  if (requestKey !== null && keepUntil > context.now)
    addUsedRequest(context, { decisionId, requestKey, keepUntil });
}

/** For an export: the used keys that follow one, whether their leases are still there or not. */
export function usedRequestsAfter(context: LineageContext, after: string | number, limit: number) {
  return context.sql
    .exec<UsedRequest & { requestKey: string }>(
      `select request_key as requestKey, decision_id as decisionId, keep_until as keepUntil
       from used_requests where request_key > ?1
       union all select request_key, decision_id, ${REQUEST_KEPT_UNTIL}
       from leases where request_key > ?1 and decision_id is not null
       order by 1 limit ?2`,
      after,
      limit,
    )
    .toArray();
}

/**
 * It is no part of the sweeps, since those pass a deleted lineage by. A small store is not woken for
 * it: its few old keys count for nothing, and cost less to keep than to drop.
 */
export const usedRequestsJob: Job<LineageContext> = {
  name: "used-requests",
  dueAt: (context) =>
    context.sql.isSmall
      ? null
      : scalar(context, "select min(keep_until) + ? from used_requests", LATE_MS),
  run: (context) =>
    void context.sql.exec(
      `delete from used_requests where decision_id in (
         select decision_id from used_requests where keep_until <= ? limit ${STEP_ROWS})`,
      context.now,
    ),
};
