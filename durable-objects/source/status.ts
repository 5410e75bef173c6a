import { LAPSED } from "#core/fact.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import type { SourceConfig, SourceStatus } from "#core/schemas/source.ts";
import { maxAgeOf, periodOf, specOf } from "#core/source/config.ts";
import { optionalTimestamp, timestamp } from "#core/time.ts";
import { HEALTH, type Listing } from "#platform/history/store.ts";
import { outboxStatus } from "#platform/object/outbox.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import { volatileAdvice } from "#shared/url-check/index.ts";
import type { SourceContext } from "./context.ts";
import { branchOf } from "./kinds/github/advance.ts";
import { headOf } from "./kinds/github/order.ts";
import { needsFilling } from "./kinds/github/poll.ts";
import { facts } from "./tables.ts";

/** Changes in a row after which a page is taken to differ on every reading. */
const RESTLESS_READINGS = 2;
const SUSPECT = "where state in ('current', 'suspect') and doubt_at is not null and doubt_at <= ?";
const selectLongestSuspect = selecter(facts, `${SUSPECT} order by doubt_at limit 1`);

export function statusOf(context: SourceContext): SourceStatus {
  const { config, state, name } = context;
  const { secrets, watch } = state;
  const now = context.tick();
  const count = (from: string, ...values: number[]) =>
    scalar(context, `select count(*) from ${from}`, ...values) ?? 0;
  const future = (time: number | null | undefined) =>
    optionalTimestamp((time ?? 0) > now ? time : null);
  const [suspect] = selectLongestSuspect(context, now);
  const settlesBy = future(scalar(context, "select max(until) from debts"));
  const everyMs = periodOf(config, secrets);
  const branch = branchOf(context);
  const openRuns = needsFilling(context) ? branch.runs : [];
  return {
    name,
    kind: config.kind,
    incarnation: state.incarnation,
    config: {
      ...config,
      ...(everyMs && { everyMs }),
      maxAgeMs: maxAgeOf(config, secrets) ?? undefined,
      holdMs: config.holdMs ?? SOURCE_LIMITS.defaultHoldMs,
    },
    secrets: {
      token: secrets.token !== undefined,
      headers: Object.keys(secrets.headers ?? {}),
      overlapUntil: future(secrets.webhook[1]?.until),
    },
    facts: count("facts where dropped = 0"),
    suspect: suspect && {
      facts: count(`facts ${SUSPECT}`, now),
      key: suspect.key,
      cause: suspect.cause ?? LAPSED,
      since: timestamp(suspect.doubtAt ?? now),
    },
    lastCheck: watch.lastCheck && {
      ...watch.lastCheck,
      at: timestamp(watch.lastCheck.at),
      pausedUntil: future(watch.pausedUntil),
    },
    lastWebhookAt: optionalTimestamp(watch.lastWebhookAt),
    refusedWebhooks: context.refusedWebhooks,
    head: headOf(branch),
    gaps: openRuns
      .slice(1)
      .map((run, index) => ({ from: openRuns[index]?.to ?? "", to: run.from })),
    advice: adviceFor(context),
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
  };
}

function adviceFor({ config, state }: SourceContext): string[] {
  const { note, restless = 0 } = state.watch;
  const everyMs = periodOf(config, state.secrets);
  const unwatched =
    config.kind === "github" && everyMs === undefined && config.maxAgeMs === undefined;
  return [
    note,
    config.kind === "url" && restless >= RESTLESS_READINGS && volatileAdvice(specOf(config)),
    (config.maxAgeMs ?? Infinity) <= (everyMs ?? 0) &&
      "maxAgeMs is not above everyMs, so facts lapse between checks",
    unwatched && "with no token, a lost webhook is noticed only when the next push comes",
  ].filter((advice) => typeof advice === "string");
}

/** What a source watches, for lists and history. A query may hold a key, so it is left out. */
export function watched(config: SourceConfig): string | undefined {
  if (config.kind === "url") return config.url.replace(/[?#].*$/s, "");
  return config.kind === "github" ? [config.repository, config.ref].join(" ").trim() : undefined;
}

export function listingOf(context: SourceContext): Listing | null {
  const { config } = context.state;
  if (!config) return null;
  const suspect = scalar(context, `select 1 from facts ${SUSPECT} limit 1`, context.now) !== null;
  return {
    health: suspect ? HEALTH.needsAttention : HEALTH.healthy,
    summary: { kind: config.kind, watches: watched(config), suspect },
  };
}
