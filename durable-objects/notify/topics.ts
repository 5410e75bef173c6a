import { approvalRecord } from "#core/schemas/approval.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import type { Topic } from "#core/schemas/notification.ts";

export const NOTIFY_LIMITS = {
  endpoints: 8,
  /** Beyond these, one `overflow` notification stands for the rest. */
  pending: 10_000,
  /** With a check of GitHub in the same alarm, this stays within the Free plan's 50 requests. */
  sendsPerRun: 8,
  timeoutMs: 15_000,
  /** Cloudflare lets an object wait on six connections. One is left for D1. */
  connections: 5,
  /** Of those, how many the endpoints whose last send took `slowMs` or more may have. */
  slowConnections: 3,
  slowMs: 1000,
  /** A send that ends within this costs no second alarm. It is less than an event waits to be shipped. */
  alarmWaitsMs: 250,
  /** How long a reading of the service's endpoints is used. */
  listedMs: 500,
  firstRetryMs: 1000,
  longestRetryMs: 3_600_000,
  /** A new message brings the next try this near, unless the receiver named a time. */
  newMessageWaitsMs: 60_000,
  /** From this many in a row, the object's status names the endpoint. */
  failuresToReport: 5,
  /** After failing for this long, an endpoint loses what waits for it, so that objects stop waking. */
  giveUpAfterMs: 3 * 86_400_000,
  /** Ends a message that a receiver refuses while it takes others. Three days hold fewer tries. */
  triesPerMessage: 160,
} as const;

const DECIDING = /^approval\.(approved|rejected|withdrawn)$/;
const IN_DOUBT = /^(outcome\.overdue|attempt\.(indeterminate|disputed))$/;
const OUTDATING = /^(fact\.(changed|disputed|revoked)|source\.(repointed|restored))$/;

/** What an event is news of, if anything. In a lineage, a change is news only if it reached a revision. */
export function topicOf({ stream, type, data }: HistoryEvent): Topic | undefined {
  if (type === "approval.asked") return "approval_requested";
  if (type === "approval.raised" && approvalRecord.parse(data.approval).state === "pending")
    return "approval_requested";
  if (DECIDING.test(type)) return "approval_decided";
  if (type.endsWith(".denied")) return "denied";
  if (type === "outcome.reported" ? data.outcome === "unknown" || data.kept : IN_DOUBT.test(type))
    return "outcome_unknown";
  if (type === "lineage.faulted") return "faulted";
  if (stream.startsWith("source/") ? OUTDATING.test(type) : Number(data.staleCount) > 0)
    return "stale";
  return type === "fact.suspect" || type === "source.suspect" ? "suspect" : undefined;
}
