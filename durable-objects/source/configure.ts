import { sql } from "drizzle-orm";
import type { Caller } from "#core/access.ts";
import { canonicalJson } from "#core/digest.ts";
import { type Idempotent, idempotencyConflict, requestIdOf } from "#core/idempotency-key.ts";
import { SOURCE_LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type * as S from "#core/schemas/source.ts";
import { timestamp } from "#core/time.ts";
import { dropEndpoints, newSecret } from "#objects/notify/endpoints.ts";
import type { Provider } from "#shared/providers/provider.ts";
import { madeEarlier, type WebhookSecret } from "#shared/signatures.ts";
import { type SourceContext, wrongKind } from "./context.ts";
import { storeFacts } from "./facts.ts";
import { settle } from "./holds/settle.ts";
import { reincarnate } from "./incarnation.ts";
import { kindOf, providerOf } from "./kinds/index.ts";
import { writeRenewal } from "./renewal.ts";
import { maxAgeOf, periodOf, sameKind } from "./settings.ts";
import { statusOf } from "./status.ts";
import { facts } from "./tables.ts";

export async function put(
  context: SourceContext,
  { idempotencyKey, ...input }: S.SourceInput & Idempotent,
  caller: Caller,
): Promise<S.PutAnswer> {
  await kindOf(input).requireUsable?.(context, input);
  const request = requestIdOf(`put/${caller.id}`, idempotencyKey);
  const secret =
    context.transact(caller, () => configure(context, input, request)) ??
    madeEarlier(context.state.secrets.webhook, request)?.secret;
  return { ...(await settle(context)), source: statusOf(context), webhookSecret: secret };
}

/** Stores settings. Returns the webhook secret if this call made or set it. */
export function configure(
  context: SourceContext,
  input: S.SourceInput,
  request?: string,
): string | undefined {
  const before = { ...context.state };
  const kind = kindOf(input);
  // Secrets and facts can carry over only from settings of the same kind.
  const earlier =
    before.config && sameKind(before.config, input)
      ? { ...before, config: before.config }
      : undefined;
  const { config, webhookSecret, ...own } = kind.split(context, input, earlier);
  const provider = providerOf(config);
  const kept = earlier && provider === providerOf(earlier.config) ? earlier.secrets.webhook : [];
  const secret =
    provider && (webhookSecret || kept.length === 0)
      ? secretFor(context, provider, webhookSecret)
      : undefined;
  const overlapUntil = context.now + SOURCE_LIMITS.defaultOverlapMs;
  const secrets = {
    webhook: secret
      ? rotate(kept, secret, overlapUntil, webhookSecret ? undefined : request)
      : kept,
    ...own,
  };
  if (canonicalJson([config, secrets]) === canonicalJson([before.config, before.secrets]))
    return secret;

  context.createStore();
  const continues = earlier && !kind.pointsElsewhere?.(earlier.config, config);
  if (!continues) reincarnate(context, "The source was pointed elsewhere.");
  const everyMs = periodOf({ config, secrets });
  context.save({
    config,
    secrets,
    enlisted: before.enlisted && everyMs === periodOf(before),
    // A pause that the server asked for was about the old settings.
    watch: { ...context.state.watch, pausedUntil: undefined, ...kind.resets },
    checkAt: everyMs !== undefined && before.config ? context.now : null,
  });
  context.dropRunningChecks();
  if (continues) kind.reconfigured?.(context, earlier.config, config);
  limitAge(context, maxAgeOf(context.state));

  const type = continues ? "source.configured" : "source.repointed";
  context.record(before.config ? type : "source.created", {
    kind: config.kind,
    watches: kind.watches?.(config),
    incarnation: context.state.incarnation,
  });
  return secret;
}

/** A shorter maximum age applies at once, and so must reach the holders. */
function limitAge(context: SourceContext, maxAgeMs: number | null): void {
  if (maxAgeMs === null) return;
  writeRenewal(context);
  const longer = sql`dropped = 0 and (valid_for_ms is null or valid_for_ms > ${maxAgeMs})`;
  if (!context.db.select({ id: facts.id }).from(facts).where(longer).limit(1).get()) return;
  const doubtAt = sql`iif(state = 'current', observed_at + ${maxAgeMs}, doubt_at)`;
  storeFacts(context, { validForMs: maxAgeMs, doubtAt }, longer);
}

/** The secret that was given, or else a new one, unless it is the sender that makes them. */
function secretFor(
  context: SourceContext,
  provider: Provider,
  given: string | undefined,
): string | undefined {
  if (given !== undefined) return provider.secretOf?.(given) ?? given;
  return provider.makesSecret ? undefined : newSecret(context);
}

/** Makes a secret the current one. Older ones work until `overlapUntil` at the latest. */
function rotate(secrets: WebhookSecret[], secret: string, overlapUntil: number, madeFor?: string) {
  const older = secrets
    .filter((old) => old.secret !== secret)
    .slice(0, SOURCE_LIMITS.oldSecrets)
    .map((old) => ({ ...old, until: Math.min(old.until ?? Infinity, overlapUntil) }));
  return [{ secret, until: null, madeFor }, ...older];
}

export function rotateSecret(
  context: SourceContext,
  input: S.RotateInput & Idempotent,
  caller: Caller,
): S.RotateAnswer {
  return context.transact(caller, () => {
    const { config, state, now } = context;
    const provider = providerOf(config);
    if (!provider) throw wrongKind(context, "It takes no webhooks, so it has no secret.");
    const secret = secretFor(context, provider, input.webhookSecret);
    if (!secret)
      throw invalidField("webhookSecret", `is required, since ${provider.title} makes it`);
    const request = requestIdOf(`rotate/${caller.id}`, input.idempotencyKey);
    const kept = state.secrets.webhook;
    const earlier = madeEarlier(kept, request);
    if (earlier) {
      if (input.webhookSecret && earlier.secret !== secret) throw idempotencyConflict();
      const replaced = kept[kept.indexOf(earlier) + 1];
      return { webhookSecret: earlier.secret, overlapUntil: timestamp(replaced?.until ?? now) };
    }
    const until = now + (input.overlapMs ?? SOURCE_LIMITS.defaultOverlapMs);
    const webhook = rotate(kept, secret, until, request);
    context.save({ secrets: { ...state.secrets, webhook } });
    context.record("source.secret_rotated", { overlapUntil: timestamp(until) });
    return { webhookSecret: secret, overlapUntil: timestamp(until) };
  });
}

/** Deletes the source. Calling it again only waits for the deletion to settle. */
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
