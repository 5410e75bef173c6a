import { sha256Hex } from "#core/digest.ts";
import type { Topic } from "#core/schemas/notification.ts";
import { type StoredEvent, toEvent } from "#platform/history/store.ts";
import type { ObjectContext } from "#platform/object/context.ts";
import type { ServiceEndpointRow } from "#platform/service-endpoints.ts";
import { ANSWERING, type EndpointRow, endpointsOf, OF_SERVICE } from "./endpoints.ts";
import { noticeOf } from "./notice.ts";
import { offer } from "./queue.ts";
import { topicOf } from "./topics.ts";

const MESSAGE_ID_CHARS = 32;

const EMPTY_QUEUE: Omit<EndpointRow, "name"> = {
  url: "",
  topics: [],
  secrets: [],
  pending: 0,
  missedFrom: null,
  disabled: false,
  ...ANSWERING,
};

/**
 * Queues events for the endpoints of the whole service, as they are about to leave the outbox. Until
 * then the outbox keeps them safe, so a decision neither asks D1 nor writes a row for this.
 */
export function queueForService(context: ObjectContext): (batch: StoredEvent[]) => Promise<void> {
  /** The news of the last batch, which comes again if D1 does not take it. */
  let queued = new Set<string>();
  return async (batch) => {
    const news = batch.map(toEvent).flatMap((event) => {
      const topic = topicOf(event);
      return topic ? { event, topic } : [];
    });
    const fresh = news.filter(({ event }) => !queued.has(event.hash));
    if (fresh.length === 0) return;
    const endpoints = (await context.ports.serviceEndpoints?.list()) ?? [];
    const offers = fresh.flatMap(({ event, topic }) =>
      endpoints
        .filter((endpoint) => wants(endpoint, context.name, topic))
        .map(({ name }) => ({ event, topic, name: OF_SERVICE + name })),
    );
    if (offers.length > 0) {
      context.upkeep(() => {
        for (const { event, topic, name } of offers) {
          const queue = endpointsOf(context).get(name) ?? { ...EMPTY_QUEUE, name };
          // A restart forgets `queued`. An event that is queued again then keeps its message id.
          const id = sha256Hex(name + event.hash).slice(0, MESSAGE_ID_CHARS);
          offer(context, queue, event.seq, noticeOf(context, topic, { event }), id);
        }
      });
      context.wakeSoon();
    }
    queued = new Set(news.map(({ event }) => event.hash));
  };
}

function wants({ disabled, topics, prefixes }: ServiceEndpointRow, from: string, topic: Topic) {
  const isChosen = prefixes?.some((prefix) => from.startsWith(prefix)) ?? true;
  return !disabled && isChosen && topics.includes(topic);
}
