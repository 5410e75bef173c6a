import type { HistoryEvent } from "#core/schemas/history.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import { inserter } from "#platform/object/statements.ts";
import { type EndpointRow, endpointsOf, saveEndpoint } from "./endpoints.ts";
import { type Notice, noticeOf } from "./notice.ts";
import { notifications } from "./tables.ts";
import { NOTIFY_LIMITS, topicOf } from "./topics.ts";

const MESSAGE_ID_BYTES = 16;
const insertNotification = inserter(notifications);

/** Runs in the event's own transaction, so a notification is as durable as the change. */
export function queueEvent(context: ObjectContext, event: HistoryEvent): void {
  const topic = topicOf(event);
  if (!topic) return;
  for (const endpoint of endpointsOf(context).values()) {
    if (endpoint.topics.includes(topic))
      offer(context, endpoint, event.seq, noticeOf(context, topic, { event }));
  }
}

/** Queues the notice of the event `seq`. If the queue is full, it notes where the gap begins. */
export function offer(
  context: ObjectContext,
  endpoint: EndpointRow,
  seq: number,
  notice: Notice,
  id?: string,
): void {
  if (endpoint.pending < NOTIFY_LIMITS.pending) enqueue(context, endpoint, notice, id);
  else if (endpoint.missedFrom === null) saveEndpoint(context, { ...endpoint, missedFrom: seq });
}

export function enqueue(
  context: ObjectContext,
  endpoint: EndpointRow,
  notice: Notice,
  id: string = context.ports.randomHex(MESSAGE_ID_BYTES),
): void {
  const body = JSON.stringify(notice);
  insertNotification(context, {
    endpoint: endpoint.name,
    messageId: `msg_${id}`,
    attempts: 0,
    body,
  });
  // The long wait may be the doing of one message that the receiver refuses.
  const latest = context.now + NOTIFY_LIMITS.newMessageWaitsMs;
  const retryAt = Math.min(endpoint.retryAt, Math.max(latest, endpoint.trouble?.notBefore ?? 0));
  saveEndpoint(context, { ...endpoint, pending: endpoint.pending + 1, retryAt });
}
