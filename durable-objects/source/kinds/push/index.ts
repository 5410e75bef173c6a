import { LIMITS } from "#core/limits.ts";
import { requireMapping } from "#core/mapping/map-event.ts";
import { invalidField } from "#core/problem.ts";
import type { Mapping } from "#core/schemas/mapping.ts";
import type { PushConfig } from "#core/schemas/source.ts";
import { providerNamed, requireTopicSent } from "#shared/providers/index.ts";
import { describeStored } from "../../facts.ts";
import type { SourceKind } from "../kind.ts";
import { exportFacts, restoreFact } from "./backup.ts";
import { redateEvents } from "./heard.ts";
import { afterRemapping, takeMapped } from "./mapped.ts";
import { observe } from "./observe.ts";
import { eventOrder, seenEvents } from "./tables.ts";
import { takeEvent } from "./webhook.ts";

/** The mapping in force. Without one, a webhook's body is an observation. */
const mappingOf = ({ provider, mapping }: PushConfig): Mapping | undefined =>
  mapping ?? (provider === undefined ? undefined : providerNamed(provider).mapping);

/** Facts that callers write: through the API, or by webhooks in our form or a sender's own. */
export const push: SourceKind<"push"> = {
  requireUsable(_, input) {
    const mapping = mappingOf(input) ?? [];
    requireMapping(mapping);
    requireTopicSent(mapping, input.provider);
  },
  // A ready mapping is stored, so that an upgrade never changes what a source's keys mean.
  split: (_, { webhookSecret, ...config }) => ({
    config: { ...config, mapping: mappingOf(config) },
    webhookSecret,
  }),
  reconfigured: (context, before, after) =>
    afterRemapping(context, mappingOf(before), mappingOf(after)),
  watches: ({ provider }) => provider,
  status({ state }, { provider }) {
    const { title } = providerNamed(provider);
    const waiting = `it refuses every webhook until rotate-secret gives it ${title}'s signing secret`;
    return { advice: state.secrets.webhook.length === 0 ? [waiting] : [] };
  },
  tables: [seenEvents, eventOrder],
  redate: redateEvents,
  read(context, { keys, at }) {
    if (at !== undefined) throw invalidField("at", "has a meaning for a github source only");
    return describeStored(context, keys);
  },
  webhooks: {
    keptBytes: LIMITS.bodyBytes,
    provider: ({ provider }) => providerNamed(provider),
    take(context, webhook, config) {
      const mapping = mappingOf(config);
      if (!mapping) return takeEvent(context, webhook);
      const topic = webhook.headers[providerNamed(config.provider).topicHeader ?? ""] || undefined;
      return takeMapped(context, mapping, {
        body: webhook.whole ? webhook.text : undefined,
        topic,
      });
    },
  },
  observed: { observe, exportFacts, restoreFact },
};
