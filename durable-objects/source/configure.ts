import type { Caller } from "#core/access.ts";
import { canonicalJson } from "#core/digest.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { Refusal } from "#core/problem.ts";
import type * as S from "#core/schemas/source.ts";
import {
  applyInput,
  maxAgeOf,
  periodOf,
  pointsElsewhere,
  rotate,
  specOf,
} from "#core/source/config.ts";
import { timestamp } from "#core/time.ts";
import { dropEndpoints, newSecret, requireCallable } from "#objects/notify/endpoints.ts";
import { specProblem } from "#shared/url-check/index.ts";
import { type SourceContext, wrongKind } from "./context.ts";
import { owe } from "./holds/debts.ts";
import { settle } from "./holds/settle.ts";
import { reincarnate } from "./incarnation.ts";
import { statusOf, watched } from "./status.ts";

export async function put(
  context: SourceContext,
  input: S.SourceInput,
  caller: Caller,
): Promise<S.PutAnswer> {
  await requireUsable(context, input);
  const secret = context.transact(caller, () => configure(context, input));
  return { ...(await settle(context)), source: statusOf(context), webhookSecret: secret };
}

export async function requireUsable(context: SourceContext, input: S.SourceInput): Promise<void> {
  const usesApi = input.kind === "github" && (input.token || input.apiUrl);
  const url =
    input.kind === "url" ? input.url : usesApi && (input.apiUrl ?? context.ports.githubApiUrl);
  if (url) requireCallable(context, url);
  const problem = input.kind === "url" && (await specProblem(specOf(input)));
  if (problem) throw new Refusal("invalid_request", `The source cannot be checked: ${problem}.`);
}

/** Stores settings. Returns the webhook secret if this call made or set it. */
export function configure(context: SourceContext, input: S.SourceInput): string | undefined {
  const before = { ...context.state };
  const applied = applyInput(input, before, context.ports.githubApiUrl);
  const { config } = applied;
  const [current] = applied.secrets.webhook;
  const secret =
    input.kind === "url"
      ? undefined
      : (input.webhookSecret ?? (current ? undefined : newSecret(context)));
  const overlapUntil = context.now + SOURCE_LIMITS.defaultOverlapMs;
  const secrets = secret ? rotate(config, applied.secrets, secret, overlapUntil) : applied.secrets;
  if (canonicalJson([config, secrets]) === canonicalJson([before.config, before.secrets]))
    return secret;

  context.createStore();
  const moved = before.config !== null && pointsElsewhere(before.config, config);
  if (moved || !before.config) reincarnate(context, "The source was pointed elsewhere.");
  const polled = periodOf(config, secrets) !== undefined;
  const enlisted =
    before.enlisted && periodOf(config, secrets) === periodOf(before.config, before.secrets);
  // Other headers may be shown another page, so the old validator and the old pause count no more.
  const { pin: _, polled: __, pausedUntil: ___, ...watch } = context.state.watch;
  context.save({
    config,
    secrets,
    enlisted,
    watch,
    checkAt: polled && before.config ? context.now : null,
  });
  context.dropRunningChecks();
  limitAge(context, maxAgeOf(config, secrets));

  const type = before.config
    ? moved
      ? "source.repointed"
      : "source.configured"
    : "source.created";
  context.record(type, {
    kind: config.kind,
    watches: watched(config),
    incarnation: context.state.incarnation,
  });
  return secret;
}

/** A shorter maximum age applies at once, and so must reach the holders. */
function limitAge(context: SourceContext, maxAgeMs: number | null): void {
  if (maxAgeMs === null) return;
  const longer = "from facts where dropped = 0 and (valid_for_ms is null or valid_for_ms > ?1)";
  if (context.sql.exec(`select 1 ${longer} limit 1`, maxAgeMs).toArray().length === 0) return;
  context.sql.exec(
    `update facts set valid_for_ms = ?1, stamp = ?2, doubt_at = iif(state = 'current', observed_at + ?1, doubt_at)
     where id in (select id ${longer})`,
    maxAgeMs,
    context.stamp(),
  );
  owe(context);
}

export function rotateSecret(
  context: SourceContext,
  input: S.RotateInput,
  caller: Caller,
): S.RotateAnswer {
  return context.transact(caller, () => {
    const { config, state, now } = context;
    if (config.kind === "url")
      throw wrongKind(context, "It takes no webhooks, so it has no secret.");
    const secret = input.webhookSecret ?? newSecret(context);
    const until = now + (input.overlapMs ?? SOURCE_LIMITS.defaultOverlapMs);
    context.save({ secrets: rotate(config, state.secrets, secret, until) });
    context.record("source.secret_rotated", { overlapUntil: timestamp(until) });
    return { webhookSecret: secret, overlapUntil: timestamp(until) };
  });
}

/** Can be repeated until it is settled. */
export function remove(context: SourceContext, _: unknown, caller: Caller): Promise<S.Settlement> {
  context.transact(caller, () => {
    if (!context.state.config) return;
    reincarnate(context, "The source was deleted.");
    context.save({ config: null, secrets: { webhook: [] }, enlisted: false });
    dropEndpoints(context);
    context.record("source.deleted", {});
  });
  return settle(context);
}
