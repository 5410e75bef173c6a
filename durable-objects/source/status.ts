import { LAPSED } from "#core/fact.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import type { SourceStatus } from "#core/schemas/source.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import { failingEndpoints } from "#objects/notify/endpoints.ts";
import { type Listing, troublesAmong } from "#platform/history/store.ts";
import { outboxStatus } from "#platform/object/outbox.ts";
import { scalar } from "#platform/object/statements.ts";
import type { SourceContext } from "./context.ts";
import { awaitsHolders } from "./holds/settle.ts";
import { kindOf } from "./kinds/index.ts";
import { factSelecter, renewedUntil } from "./renewal.ts";
import { maxAgeOf, periodOf } from "./settings.ts";

const LAPSES_BETWEEN_CHECKS = "maxAgeMs is not above everyMs, so facts lapse between checks";
/** Takes the time, and the end of the source's renewal. */
const SUSPECT = `where state in ('current', 'suspect') and doubt_at is not null and doubt_at <= ?1
  and (state = 'suspect' or ?2 <= ?1)`;
const selectLongestSuspect = factSelecter(`${SUSPECT} order by doubt_at limit 1`);

export function statusOf(context: SourceContext): SourceStatus {
  const { config, state, name } = context;
  const { secrets, watch } = state;
  const now = context.tick();
  const count = (from: string, ...values: number[]) =>
    scalar(context, `select count(*) from ${from}`, ...values) ?? 0;
  const future = (time: number | null | undefined) =>
    optionalTimestamp((time ?? 0) > now ? time : null);
  const renewed = renewedUntil(context) ?? 0;
  const [suspect] = selectLongestSuspect(context, now, renewed);
  const settlesBy = future(scalar(context, "select max(until) from debts"));
  const everyMs = periodOf(state);
  const lapses = (config.maxAgeMs ?? Infinity) <= (everyMs ?? 0);
  const { head, gaps = [], advice = [] } = kindOf(config).status?.(context, config) ?? {};
  return {
    name,
    kind: config.kind,
    incarnation: state.incarnation,
    config: {
      ...config,
      ...(everyMs && { everyMs }),
      maxAgeMs: maxAgeOf(state) ?? undefined,
      holdMs: config.holdMs ?? SOURCE_LIMITS.defaultHoldMs,
    },
    secrets: {
      token: secrets.token !== undefined,
      headers: Object.keys(secrets.headers ?? {}),
      overlapUntil: future(secrets.webhook[1]?.until),
    },
    facts: count("facts where dropped = 0"),
    suspect: suspect && {
      facts: count(`facts ${SUSPECT}`, now, renewed),
      key: suspect.key,
      cause: suspect.cause ?? LAPSED,
      since: timestamp(suspect.doubtAt ?? now),
    },
    lastCheck: watch.lastCheck && {
      ...watch.lastCheck,
      at: timestamp(watch.lastCheck.at),
      failingSince: optionalTimestamp(watch.lastCheck.failingSince),
      pausedUntil: future(watch.pausedUntil),
    },
    lastWebhookAt: optionalTimestamp(watch.lastWebhookAt),
    refusedWebhooks: context.refusedWebhooks,
    head,
    gaps,
    advice: lapses ? [...advice, LAPSES_BETWEEN_CHECKS] : advice,
    holders: count("subscribers where hold_until > ?", now),
    subscribers: count("subscribers"),
    unsettled: settlesBy
      ? {
          holders: count("(select distinct lineage from debts where until > ?)", now),
          until: settlesBy,
        }
      : undefined,
    catchingUp: count("sweeps") > 0,
    outbox: outboxStatus(context),
    failingEndpoints: failingEndpoints(context),
  };
}

export function listingOf(context: SourceContext): Listing | null {
  const { config } = context.state;
  if (!config) return null;
  const times = [context.now, renewedUntil(context) ?? 0];
  const suspect = scalar(context, `select 1 from facts ${SUSPECT} limit 1`, ...times) !== null;
  return {
    troubles: troublesAmong({
      webhook_gap: kindOf(config).status?.(context, config).gaps?.length,
      check_failing: context.state.watch.lastCheck?.ok === false,
      source_suspect: suspect,
      // Holds that have run out count until they are swept, so a source that slept through that lists its end.
      change_unsettled: awaitsHolders(context),
      endpoint_failing: failingEndpoints(context),
    }),
    summary: { kind: config.kind, watches: kindOf(config).watches?.(config), suspect },
  };
}
