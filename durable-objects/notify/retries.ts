import type { ObjectContext } from "#platform/object/context.ts";
import { scalar } from "#platform/object/statements.ts";
import { backoffMs, jittered } from "#shared/backoff.ts";
import {
  ANSWERING,
  dropEndpoints,
  type EndpointRow,
  endpointsOf,
  isOfService,
  saveEndpoint,
} from "./endpoints.ts";
import { noticeOf } from "./notice.ts";
import type { Failure } from "./post.ts";
import { enqueue } from "./queue.ts";
import type { Message } from "./tables.ts";
import { NOTIFY_LIMITS } from "./topics.ts";

/**
 * Stores how one try went. Call it inside a transaction.
 *
 * @returns How many messages were given up.
 */
export function noteTry(context: ObjectContext, message: Message, failure?: Failure): number {
  const statement = failure
    ? "update notifications set attempts = attempts + 1"
    : "delete from notifications";
  const text = `${statement} where id = ? and message_id = ? returning 1`;
  const found = scalar(context, text, message.id, message.messageId);
  const endpoint = endpointsOf(context).get(message.endpoint);
  // The endpoint may have been removed while the request was out.
  if (!found || !endpoint) return 0;
  if (failure) return noteFailure(context, endpoint, message, failure);
  noteSuccess(context, endpoint);
  return 0;
}

function noteSuccess(context: ObjectContext, endpoint: EndpointRow): void {
  const { missedFrom: fromSeq, pending } = endpoint;
  const next = { ...endpoint, pending: pending - 1, ...ANSWERING };
  // Only once the queue is empty, or every later event would need an overflow of its own.
  if (fromSeq !== null && next.pending === 0)
    enqueue(context, { ...next, missedFrom: null }, noticeOf(context, "overflow", { fromSeq }));
  else keep(context, next);
}

function noteFailure(
  context: ObjectContext,
  endpoint: EndpointRow,
  message: Message,
  { reason, gone = false, notBefore }: Failure,
): number {
  const { now } = context;
  const { since = now, triedSince = now, givenUp = 0 } = endpoint.trouble ?? {};
  // An endpoint of one object keeps its messages after a 410, until it is put again.
  const isOver = gone ? isOfService(endpoint) : now - triedSince >= NOTIFY_LIMITS.giveUpAfterMs;
  const isRefused = !gone && message.attempts + 1 >= NOTIFY_LIMITS.triesPerMessage;
  let rest = endpoint;
  if (isOver) rest = giveUp(context, endpoint, "endpoint = ?", endpoint.name);
  else if (isRefused) rest = giveUp(context, endpoint, "id = ?", message.id);

  const lost = endpoint.pending - rest.pending;
  const failures = endpoint.failures + 1;
  const trouble = {
    since,
    triedSince: rest.pending > 0 ? triedSince : undefined,
    notBefore,
    givenUp: givenUp + lost,
  };
  const retryAt = nextTryAt(context, failures, notBefore);
  keep(context, { ...rest, failures, reason, retryAt, trouble, disabled: gone });
  return lost;
}

/** The jitter keeps the many lineages that one outage stopped from all coming back together. */
function nextTryAt({ now, ports }: ObjectContext, failures: number, notBefore = 0): number {
  const { firstRetryMs, longestRetryMs } = NOTIFY_LIMITS;
  const random = Number.parseInt(ports.randomHex(2), 16) / 2 ** 16;
  const waitMs = jittered(backoffMs(failures - 1, firstRetryMs, longestRetryMs), random);
  return Math.max(now + waitMs, notBefore + jittered(firstRetryMs, random));
}

/** Drops messages, and notes the first event that they told of, for the overflow that will stand for them. */
function giveUp(
  context: ObjectContext,
  endpoint: EndpointRow,
  where: "endpoint = ?" | "id = ?",
  value: string | number,
): EndpointRow {
  const read = (what: string) =>
    scalar(context, `select ${what} from notifications where ${where}`, value);
  // An overflow that the receiver refuses while it takes the rest must not be queued again for ever.
  const ofOverflow = where === "id = ?" ? "null" : "body ->> '$.data.fromSeq'";
  const first = read(`min(coalesce(body ->> '$.data.event.seq', ${ofOverflow}))`);
  const pending = endpoint.pending - (read("count(*)") ?? 0);
  context.sql.exec(`delete from notifications where ${where}`, value);
  const starts = [first, endpoint.missedFrom].filter((seq) => seq !== null);
  return { ...endpoint, pending, missedFrom: starts.length > 0 ? Math.min(...starts) : null };
}

/** An endpoint of the whole service has a row only while something waits for it. */
function keep(context: ObjectContext, endpoint: EndpointRow): void {
  if (isOfService(endpoint) && endpoint.pending === 0) dropEndpoints(context, [endpoint.name]);
  else saveEndpoint(context, endpoint);
}

/** For a clock that went back: no endpoint waits for a retry that was timed by the old one. */
export function resumeEndpoints(context: ObjectContext): void {
  context.sql.exec("update endpoints set retry_at = min(retry_at, ?)", context.now);
}
