import type { HistoryEvent } from "#core/schemas/history.ts";
import { timestamp } from "#core/time.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import { inserter } from "#platform/object/statements.ts";
import { type EndpointRow, endpointsOf, saveEndpoint } from "./endpoints.ts";
import { notifications } from "./tables.ts";
import { NOTIFY_LIMITS, topicOf } from "./topics.ts";

const MESSAGE_ID_BYTES = 16;
const insertNotification = inserter(notifications);

/** Runs in the event's own transaction, so a notification is as durable as the change. */
export function queueEvent(context: ObjectContext, event: HistoryEvent): void {
  const topic = topicOf(event);
  if (!topic) return;
  for (const endpoint of endpointsOf(context).values()) {
    if (!endpoint.topics.includes(topic)) continue;
    if (endpoint.pending < NOTIFY_LIMITS.pending) enqueue(context, endpoint, topic, { event });
    else if (endpoint.missedFrom === null)
      saveEndpoint(context, { ...endpoint, missedFrom: event.seq });
  }
}

export function enqueue(
  context: ObjectContext,
  endpoint: EndpointRow,
  topic: string,
  data: Record<string, unknown>,
): void {
  const { kind, name, now, ports } = context;
  insertNotification(context, {
    endpoint: endpoint.name,
    messageId: `msg_${ports.randomHex(MESSAGE_ID_BYTES)}`,
    attempts: 0,
    body: JSON.stringify({
      type: `${kind}.${topic}`,
      timestamp: timestamp(now),
      data: { [kind]: name, ...data },
    }),
  });
  saveEndpoint(context, { ...endpoint, pending: endpoint.pending + 1 });
}
