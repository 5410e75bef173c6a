// What is wrong with one lineage or source. A fix never vouches for what only a person can know, such
// as a fact's value or that an effect did not run: pasted blindly, that could end in a wrong allow.

import type { Scope } from "#core/access.ts";
import type { Attempt } from "#core/fencing/attempt.ts";
import { HEARD } from "#core/heard.ts";
import { SERVICE_LIMITS } from "#core/limits.ts";
import type { Lease } from "#core/schemas/lease.ts";
import type { LineageStatus, OutboxStatus } from "#core/schemas/lineage.ts";
import type { FailingEndpoint } from "#core/schemas/notification.ts";
import type { SourceStatus } from "#core/schemas/source.ts";
import { shellLine } from "#core/shell-line.ts";
import { isPolled, SOURCE_TRAITS } from "#core/source-kinds.ts";
import type { DoctorFinding } from "./finding.ts";
import { command, type Deployment, type Fix, lookAtStorage } from "./fixes.ts";

export function isBacklog({ oldestAt }: OutboxStatus, now: number): boolean {
  return oldestAt !== undefined && now - Date.parse(oldestAt) >= SERVICE_LIMITS.backlogMs;
}

export function* outboxFindings(
  outbox: OutboxStatus,
  now: number,
  deployment: Deployment,
): Generator<DoctorFinding> {
  if (!isBacklog(outbox, now)) return;
  const { pending, oldestAt, failure } = outbox;
  yield {
    code: "outbox_backlog",
    detail: `${pending} events are waiting for D1. They leave by themselves once D1 takes writes.${failure ? ` ${failure}` : ""}`,
    since: oldestAt,
    ...lookAtStorage(deployment, "--search", "d1_failed"),
  };
}

/** @param owner The flag that names whose endpoints they are. Left out for the whole service's. */
export function* endpointFindings(
  failing: FailingEndpoint[] = [],
  ...owner: string[]
): Generator<DoctorFinding> {
  const list = command("admin", "endpoints", "list", ...owner);
  const needs = owner.length > 0 ? list.needs : `${list.needs} and no prefixes`;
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
      ...list,
      needs,
    };
  }
}

export function* lineageFindings({
  name,
  fault,
  recovering,
  failingEndpoints,
}: LineageStatus): Generator<DoctorFinding> {
  if (fault) {
    yield {
      code: "lineage_faulted",
      detail: `Every gate denies${recovering ? " until recovery ends" : ""}. ${fault.detail}`,
      since: fault.since,
      ...command("admin", "recover", "--lineage", name),
    };
  }
  yield* endpointFindings(failingEndpoints, "--lineage", name);
}

export function attemptFinding(attempt: Attempt): DoctorFinding {
  const { id, lineage, state, target, preparedAt: since, precondition } = attempt;
  if (state === "disputed") {
    const reason = ["--reason", "Checked against the records of the target"];
    return {
      code: "attempt_disputed",
      detail: `${target} gave two outcomes for attempt ${id}. Check its records first.`,
      since,
      ...command("admin", "attempts", "dismiss", id, "--lineage", lineage, ...reason),
    };
  }
  const doubt = `Nobody knows whether attempt ${id} took effect at ${target}.`;
  const { mechanism, adapter, runsIn } = precondition;
  const byHand = {
    ordinary: `It cannot be asked. See what was sent, look at the target, and say what you found with stillholds attempts record, which needs the scope adapter:${adapter}.`,
    custom: `The adapter ${adapter} is your own code, so recover the attempt with the SDK.`,
  };
  if (mechanism === "ordinary" || mechanism === "custom") {
    const fix = command("read", "explain", attempt.decisionId);
    return {
      code: "attempt_indeterminate",
      detail: `${doubt} ${byHand[mechanism]}`,
      since,
      ...fix,
    };
  }
  const isOwn = runsIn === "client";
  const scopes: Scope[] = isOwn ? ["read", "gate", `adapter:${adapter}`] : ["read", "gate"];
  const fix = command(scopes, "attempts", "recover", id, "--lineage", lineage);
  const needs = isOwn ? `${fix.needs}, and any credential that the target asks for` : fix.needs;
  return { code: "attempt_indeterminate", detail: doubt, since, ...fix, needs };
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
    detail: `${doubt} Check the target's records${hint}. The fix records that it did. If it did not, write failed_no_effect for done.`,
    since: lease.consumedAt,
    ...command("admin", "outcome", id, "done", "--lineage", lineage),
  };
}

/**
 * A branch with no token is told where its head is. After a gap that is the newest push, and otherwise
 * git is asked. One with a token is told so only for a gap that a good check has not filled.
 */
function refreshOf(source: SourceStatus): Fix {
  const { name, config, gaps, head, lastCheck, suspect } = source;
  const refresh = command("observe", "source", "refresh", name);
  const hasGap = isPolled(source)
    ? lastCheck?.ok && !lastCheck.pausedUntil && suspect?.cause.startsWith(HEARD.gap)
    : gaps.length > 0;
  if (hasGap && head) return { ...refresh, fix: `${refresh.fix} --head ${head}` };
  if (config.kind !== "github" || isPolled(source)) return refresh;
  const asked = shellLine(["git", "ls-remote", "origin", config.ref]);
  return {
    ...refresh,
    fix: `${refresh.fix} --head "$(${asked} | cut -f1)"`,
    needs: `${refresh.needs}, in a clone of the repository`,
  };
}

/** @param changedAt When the source last recorded anything. */
export function* sourceFindings(
  source: SourceStatus,
  changedAt: string | undefined,
): Generator<DoctorFinding> {
  const { name, kind, gaps, lastCheck, suspect, unsettled } = source;
  const show = command("read", "source", "show", name);
  const [gap] = gaps;
  if (gap) {
    yield {
      code: "webhook_gap",
      detail: `No push from ${gap.from} to ${gap.to} has come. Have GitHub redeliver it, or refresh.`,
      since: suspect?.since ?? source.lastWebhookAt,
      ...refreshOf(source),
    };
  }
  if (lastCheck?.ok === false) {
    const pause = lastCheck.pausedUntil ? ` It is not asked until ${lastCheck.pausedUntil}.` : "";
    yield {
      code: "check_failing",
      detail: `Its last check failed: ${lastCheck.reason}.${pause} The fix checks again, once that has passed or been mended.`,
      since: lastCheck.failingSince ?? suspect?.since ?? lastCheck.at,
      ...refreshOf(source),
    };
  } else if (suspect && !gap) {
    const isSent = SOURCE_TRAITS[kind].observed;
    const advice = isSent ? " Have their owner send or observe them again." : "";
    yield {
      code: "source_suspect",
      detail: `Suspect facts: ${suspect.facts}, the oldest ${JSON.stringify(suspect.key)}. ${suspect.cause.replace(/(?<![.!?])$/, ".")}${advice}`,
      since: suspect.since,
      ...(isSent ? show : refreshOf(source)),
    };
  }
  if (unsettled) {
    yield {
      code: "change_unsettled",
      detail: `A change has not reached ${unsettled.holders} of its lineages. It settles by ${unsettled.until}.`,
      since: changedAt,
      ...show,
    };
  }
  yield* endpointFindings(source.failingEndpoints, "--source", name);
}
