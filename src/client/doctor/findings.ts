import type { Attempt } from "#core/fencing/attempt.ts";
import type { Lease } from "#core/schemas/lease.ts";
import type { LineageStatus, OutboxStatus } from "#core/schemas/lineage.ts";
import type { FailingEndpoint } from "#core/schemas/notification.ts";
import type { ServiceStatus } from "#core/schemas/service.ts";
import type { CronStatus, SourceStatus } from "#core/schemas/source.ts";
import { isPolled, SOURCE_TRAITS } from "#core/source-kinds.ts";

/** One thing that is wrong with a service. */
export interface DoctorFinding {
  code:
    | "unreachable"
    | "quota_spent"
    | "database_unreachable"
    | "migrations_pending"
    | "database_nearly_full"
    | "clock_wrong"
    | "cron_dead"
    | "cron_behind"
    | "lineage_faulted"
    | "outbox_backlog"
    | "endpoint_failing"
    | "attempt_indeterminate"
    | "attempt_disputed"
    | "outcome_unknown"
    | "webhook_gap"
    | "check_failing"
    | "source_suspect"
    | "change_unsettled";
  /** Neither, if it concerns the whole service. */
  lineage?: string | undefined;
  source?: string | undefined;
  detail: string;
  /** Left out where the service cannot know. */
  since?: string | undefined;
  /** A command. */
  fix: string;
}

/** Events reach D1 within a second. */
const BACKLOG_MS = 60_000;
/** How long Cloudflare may take to start a new Cron trigger. */
const FIRST_CRON_MS = 15 * 60_000;

const CLOCKS_APART_MS = 60_000;

/** The service notices a clock that goes back. One that is ahead, or was always wrong, shows only from outside. */
export function* clockFindings(serviceNow: number, ownNow: number): Generator<DoctorFinding> {
  const aheadMs = serviceNow - ownNow;
  if (Math.abs(aheadMs) <= CLOCKS_APART_MS) return;
  yield {
    code: "clock_wrong",
    detail:
      `The service's clock is ${Math.round(Math.abs(aheadMs) / 1000)} s ${aheadMs > 0 ? "ahead of" : "behind"} this machine's. ` +
      "Set whichever is wrong. If the service's goes back, open leases end and facts with a validity must be read again.",
    fix: "date -u",
  };
}

export function* cronFindings(
  { alive, lastRunAt, periodMs, overdue }: CronStatus,
  { database }: ServiceStatus,
  now: number,
): Generator<DoctorFinding> {
  const since = lastRunAt ?? database.createdAt;
  const notYetDue =
    !lastRunAt && now - Date.parse(since ?? "") < Math.max(FIRST_CRON_MS, 3 * periodMs);
  if (!alive && !notYetDue) {
    yield {
      code: "cron_dead",
      detail:
        `Cron has ${lastRunAt ? "stopped" : "never run"}, so polled sources turn suspect. ` +
        "Deploying sets its trigger again. Under serve, restart it.",
      since,
      fix: "npm run deploy",
    };
  } else if (alive && overdue > 0) {
    yield {
      code: "cron_behind",
      detail: `Cron runs, but is late for ${overdue} of its sources. Check some of them less often.`,
      fix: "stillholds source list",
    };
  }
}

export function isBacklog({ oldestAt }: OutboxStatus, now: number): boolean {
  return oldestAt !== undefined && now - Date.parse(oldestAt) >= BACKLOG_MS;
}

function* outboxFindings(outbox: OutboxStatus, now: number): Generator<DoctorFinding> {
  if (!isBacklog(outbox, now)) return;
  const { pending, oldestAt, failure } = outbox;
  yield {
    code: "outbox_backlog",
    detail: `${pending} events are waiting for D1. They leave by themselves once D1 takes writes.${failure ? ` ${failure}` : ""}`,
    since: oldestAt,
    fix: "npx wrangler tail --search d1_failed",
  };
}

/** @param owner The flag that names whose endpoints they are. Left out for the whole service's. */
export function* endpointFindings(
  failing: FailingEndpoint[] = [],
  owner?: `--${"lineage" | "source"} ${string}`,
): Generator<DoctorFinding> {
  for (const { name, host, since, reason, disabled, pending, givenUp } of failing) {
    const detail = [
      `The endpoint ${name} at ${host} ${disabled ? "is stopped" : "keeps failing"}: ${reason}.`,
      pending && `Notifications waiting: ${pending}.`,
      givenUp && `Given up: ${givenUp}.`,
      disabled ? "Add it again to resume, or remove it." : "Mend the receiver, or remove it.",
    ];
    yield {
      code: "endpoint_failing",
      detail: detail.filter(Boolean).join(" "),
      since,
      fix: `stillholds endpoints list${owner ? ` ${owner}` : ""}`,
    };
  }
}

export function* lineageFindings(
  { name, fault, recovering, history, failingEndpoints }: LineageStatus,
  attempts: Attempt[],
  now: number,
): Generator<DoctorFinding> {
  if (fault) {
    yield {
      code: "lineage_faulted",
      detail: `Every gate denies${recovering ? " until recovery ends" : ""}. ${fault.detail}`,
      since: fault.since,
      fix: `stillholds recover --lineage ${name}`,
    };
  }
  yield* outboxFindings(history, now);
  yield* endpointFindings(failingEndpoints, `--lineage ${name}`);
  for (const { id, state, target, preparedAt: since } of attempts) {
    yield state === "disputed"
      ? {
          code: "attempt_disputed",
          detail: `${target} gave two outcomes for attempt ${id}. Check its records first.`,
          since,
          fix: `stillholds attempts dismiss ${id} --lineage ${name} --reason REASON`,
        }
      : {
          code: "attempt_indeterminate",
          detail: `Nobody knows whether attempt ${id} took effect at ${target}.`,
          since,
          fix: `stillholds attempts recover ${id} --lineage ${name}`,
        };
  }
}

export function outcomeFinding(lineage: string, lease: Lease): DoctorFinding {
  const { id, operation, target, idempotencyKey, kept } = lease;
  const effect = `${operation} at ${target}, allowed by decision ${lease.decisionId},`;
  const doubt = kept
    ? `Only the agent says that ${effect} did not happen.`
    : `Nobody knows whether ${effect} happened.`;
  const hint = idempotencyKey ? ` for the idempotency key ${idempotencyKey}` : "";
  return {
    code: "outcome_unknown",
    detail: `${doubt} Check the target's records${hint}, then report done or failed_no_effect.`,
    since: lease.consumedAt,
    fix: `stillholds outcome ${id} OUTCOME --lineage ${lineage}`,
  };
}

/** @param changedAt When the source last recorded anything. */
export function* sourceFindings(
  source: SourceStatus,
  changedAt: string | undefined,
  now: number,
): Generator<DoctorFinding> {
  const { name, kind, gaps, lastCheck, suspect, unsettled } = source;
  const { observed } = SOURCE_TRAITS[kind];
  const needsHead = !observed && !isPolled(source);
  const refresh = `stillholds source refresh ${name}${needsHead ? " --head COMMIT" : ""}`;
  const [gap] = gaps;
  if (gap) {
    yield {
      code: "webhook_gap",
      detail: `No push from ${gap.from} to ${gap.to} has come. Have GitHub redeliver it, or refresh.`,
      since: suspect?.since ?? source.lastWebhookAt,
      fix: refresh,
    };
  }
  if (lastCheck?.ok === false) {
    yield {
      code: "check_failing",
      detail: `Its last check failed: ${lastCheck.reason}`,
      since: suspect?.since ?? lastCheck.at,
      fix: refresh,
    };
  } else if (suspect && !gap) {
    yield {
      code: "source_suspect",
      detail: `Suspect facts: ${suspect.facts}, the oldest ${JSON.stringify(suspect.key)}. ${suspect.cause}`,
      since: suspect.since,
      fix: observed ? `stillholds observe KEY --source ${name} --value JSON` : refresh,
    };
  }
  if (unsettled) {
    yield {
      code: "change_unsettled",
      detail: `A change has not reached ${unsettled.holders} of its lineages. It settles by ${unsettled.until}.`,
      since: changedAt,
      fix: `stillholds source show ${name}`,
    };
  }
  yield* outboxFindings(source.outbox, now);
  yield* endpointFindings(source.failingEndpoints, `--source ${name}`);
}
