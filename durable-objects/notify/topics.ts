import { approvalRecord } from "#core/schemas/approval.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import type { Topic } from "#core/schemas/notification.ts";
import { backoffMs } from "#shared/backoff.ts";

export const NOTIFY_LIMITS = {
  endpoints: 8,
  /** Beyond these, one `overflow` notification stands for the rest. */
  pending: 10_000,
  /** With a check of GitHub in the same alarm, this stays within the Free plan's 50 requests. */
  sendsPerRun: 8,
  timeoutMs: 5000,
  firstRetryMs: 1000,
  longestRetryMs: 3_600_000,
  /** From this many in a row, the object's status names the endpoint. */
  failuresToReport: 5,
  /** About three days of tries. A dead endpoint of the service must not keep every object waking. */
  serviceFailures: 84,
} as const;

const DECIDING = /^approval\.(approved|rejected|withdrawn)$/;
const OUTDATING = /^(fact\.(changed|disputed|revoked)|source\.(repointed|restored))$/;

/** What an event is news of, if anything. In a lineage, a change is news only if it reached a revision. */
export function topicOf({ stream, type, data }: HistoryEvent): Topic | undefined {
  if (type === "approval.asked") return "approval_requested";
  if (type === "approval.raised" && approvalRecord.parse(data.approval).state === "pending")
    return "approval_requested";
  if (DECIDING.test(type)) return "approval_decided";
  if (type === "lineage.faulted") return "faulted";
  if (stream.startsWith("source/") ? OUTDATING.test(type) : Number(data.staleCount) > 0)
    return "stale";
  return type === "fact.suspect" || type === "source.suspect" ? "suspect" : undefined;
}

/** The wait after this many failures in a row. */
export function retryDelay(failures: number): number {
  return backoffMs(failures - 1, NOTIFY_LIMITS.firstRetryMs, NOTIFY_LIMITS.longestRetryMs);
}
