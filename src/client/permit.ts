// The way from an effect to leave to run it, which `guard` and `guardTool` share.

import { digest, effectDigest } from "#core/digest.ts";
import { assertJson } from "#core/json.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import type { Allow, Decision, Denial, Outcome } from "#core/schemas/lease.ts";
import { timestamp } from "#core/time.ts";
import { backoffMs } from "#shared/backoff.ts";
import { decideWithApproval } from "./asking.ts";
import { StillholdsError } from "./error.ts";
import type { Lineage } from "./lineage.ts";
import { observeDiffering, type Readers, reread } from "./readers.ts";
import { type CallOptions, sleep } from "./transport.ts";

const DEFAULT_RETRIES = 2;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 10_000;

/** A lineage, or the way to find it from the effect, such as one for each order. */
export type WhichLineage<Effect> = Lineage | ((effect: Effect) => Lineage);

export interface ApprovalOptions<Effect> {
  /** Which effects to ask about. Default: all. One that a rule covers is asked about either way. */
  when?: ((effect: Effect) => boolean) | undefined;
  /** Your words for the approver, shown apart from the effect. */
  summary?: ((effect: Effect) => string) | undefined;
  /** How long a call waits for the answer. Default 0: it is denied with `approval_required`. */
  waitMs?: number | undefined;
  /** How long the approval stays open. Default: seven days. */
  expiresAfterMs?: number | undefined;
  /** Runs when a call finds the approval pending, before any wait. */
  onPending?: ((approval: { id: string; lineage: string }) => unknown) | undefined;
}

export interface GuardRules<Effect> {
  /** Where the effect lands, such as `payments`. */
  target: string;
  operation: string;
  /** The facts to read again just before the gate. Each must be one that the plan pinned. */
  facts: (effect: Effect) => Readers;
  /** Names work that may happen one time, across retries, processes and replans. */
  onceKey?: ((effect: Effect) => string) | undefined;
  /** Return true only for an error which proves that nothing happened. That frees the `onceKey`. */
  noEffect?: ((error: unknown) => boolean) | undefined;
  /** Default `declared`. */
  assurance?: "declared" | "observed" | undefined;
  /** Run the effect only once a person has approved it. */
  approval?: boolean | ApprovalOptions<Effect> | undefined;
  /** After a re-read has denied, record the fact as it is. Default: true with `approval`. */
  observeChanges?: boolean | undefined;
  /** The API runs an effect once for each idempotency key, and remembers keys this long. */
  deduplicatesForMs?: number | undefined;
  /** How often one call tries such an API again after an error. Default 2. */
  retries?: number | undefined;
  /** Record what the gate says, and run the effect even if it denies. Nobody is asked to approve. */
  shadow?: boolean | undefined;
}

export interface GuardCallOptions extends CallOptions {
  /** Your own id for this work, to find the decision by later. */
  reference?: string | undefined;
}

export interface PermitOptions extends GuardCallOptions {
  /** The onceKey to use on a revision if neither the caller nor a rule sets one. */
  defaultOnceKey?: ((plan: RevisionRef) => string) | undefined;
  /** Before asking for approval, finds another revision on which it has been asked for already. */
  askedBefore?: (() => Promise<RevisionRef | undefined>) | undefined;
}

export type GuardDenial = Denial & {
  /** Under `observeChanges`, the keys of the facts that were recorded after the denial. */
  observed?: string[];
};

/** Leave to run an effect, and the means to say what became of it. Reporting never throws. */
export interface Permit<Effect> {
  allowed: true;
  /** It is a denial only in shadow mode. */
  decision: Allow | GuardDenial;
  /** The effect as it was gated, out of reach of later changes to the caller's object. */
  effect: Effect;
  idempotencyKey: string;
  report(outcome: Outcome): Promise<boolean>;
  reportError(error: unknown): Promise<boolean>;
  /** After `reportError`, asks the gate for one more try, if the API deduplicates and tries are left. */
  retry(error: unknown): Promise<Permit<Effect> | undefined>;
}

/** One call of a guarded function. */
interface Work<Effect> extends PermitOptions {
  lineage: Lineage;
  rules: GuardRules<Effect>;
  effect: Effect;
  readers: Readers;
  /** The revision to gate. `askedBefore` may put another in its place. */
  artifact: RevisionRef;
  /** The caller's or a rule's, as against a default. */
  ownOnceKey: string | undefined;
}

export function lineageFor<Effect>(which: WhichLineage<Effect>, effect: Effect): Lineage {
  return typeof which === "function" ? which(effect) : which;
}

/** Reads the facts again and asks the gate, and a person first if that is wanted or required. */
export async function askPermit<Effect>(
  which: WhichLineage<Effect>,
  rules: GuardRules<Effect>,
  { id, revision }: RevisionRef,
  given: Effect,
  options: PermitOptions = {},
): Promise<Permit<Effect> | GuardDenial> {
  assertJson(given);
  const effect = structuredClone(given);
  const ownOnceKey = rules.onceKey?.(effect);
  if (rules.onceKey && typeof ownOnceKey !== "string") {
    throw new StillholdsError("invalid_request", `onceKey gave no text for ${rules.operation}.`);
  }
  const lineage = lineageFor(which, effect);
  const readers = await rules.facts(effect);
  const artifact = { id, revision };
  const work = { ...options, lineage, rules, effect, readers, artifact, ownOnceKey };
  const decision = await (rules.shadow ? gate(work) : gateWithApproval(work));
  if (decision.allowed) return permitFor(work, decision);
  const { signal } = options;
  const denial =
    (rules.observeChanges ?? Boolean(rules.approval))
      ? {
          ...decision,
          observed: await observeDiffering(lineage.facts, readers, decision, { signal }),
        }
      : decision;
  return rules.shadow ? permitFor(work, denial) : denial;
}

function onceKeyOf<Effect>(work: Work<Effect>): string | undefined {
  return work.ownOnceKey ?? work.defaultOnceKey?.(work.artifact);
}

async function gate<Effect>(work: Work<Effect>): Promise<Decision> {
  const { lineage, artifact, effect, reference, signal } = work;
  const { target, operation, assurance, deduplicatesForMs } = work.rules;
  const reads = await reread(work.readers);
  const terms = { artifact, effect, target, operation, assurance, reference, deduplicatesForMs };
  const shadow = work.rules.shadow || undefined;
  const onceKey = onceKeyOf(work);
  const decision = await lineage.gate({ ...terms, onceKey, reads, shadow }, { signal });
  if (decision.allowed || onceKey === work.ownOnceKey) return decision;
  // A rule's onceKey takes the place of one that was only a default.
  const wanted = decision.unmet?.find(({ requirement }) => requirement === "onceKey")?.wanted;
  if (typeof wanted !== "string") return decision;
  work.ownOnceKey = wanted;
  return gate(work);
}

function gateWithApproval<Effect>(work: Work<Effect>): Promise<Decision> {
  const { lineage, effect, signal } = work;
  const { target, operation, approval, deduplicatesForMs } = work.rules;
  const options: ApprovalOptions<Effect> = approval && approval !== true ? approval : {};
  const { when, summary, waitMs = 0, expiresAfterMs, onPending } = options;
  return decideWithApproval(lineage, {
    // Only a plain no excuses an effect, so that a mistake in `when` asks too often and not too seldom.
    always: Boolean(approval) && when?.(effect) !== false,
    waitMs,
    signal,
    gate: () => gate(work),
    onPending: (id) => onPending?.({ id, lineage: lineage.name }),
    async ask() {
      work.artifact = (await work.askedBefore?.()) ?? work.artifact;
      const now = Date.parse(lineage.transport.now());
      await lineage.approvals.ask(
        {
          ...{ artifact: work.artifact, effect, target, operation, deduplicatesForMs },
          onceKey: onceKeyOf(work),
          summary: summary?.(effect),
          expiresAt: expiresAfterMs === undefined ? undefined : timestamp(now + expiresAfterMs),
        },
        { signal },
      );
    },
  });
}

async function permitFor<Effect>(
  work: Work<Effect>,
  decision: Allow | GuardDenial,
  retried = 0,
): Promise<Permit<Effect>> {
  const { lineage, rules, effect, signal } = work;
  const allow = decision.allowed ? decision : undefined;
  // The effect has run by now, so a report that fails must not pass for a failure of the effect.
  const report = async (outcome: Outcome) =>
    allow !== undefined &&
    lineage.leases.report(allow.leaseId, outcome).then(
      () => true,
      () => false,
    );
  if (signal?.aborted) {
    await report(allow?.retries ? "unknown" : "failed_no_effect");
    throw signal.reason;
  }
  return {
    allowed: true,
    decision,
    effect,
    idempotencyKey: idempotencyKeyFor(work, allow),
    report,
    reportError: (error) => report(provesNoEffect(rules, error) ? "failed_no_effect" : "unknown"),
    async retry(error) {
      const isLeft = retried < (rules.retries ?? DEFAULT_RETRIES);
      if (!allow?.retryUntil || !isLeft || provesNoEffect(rules, error)) return undefined;
      try {
        await sleep(backoffMs(retried, FIRST_RETRY_MS, LONGEST_RETRY_MS), signal);
        const again = await gate(work);
        return again.allowed ? await permitFor(work, again, retried + 1) : undefined;
      } catch {
        // The caller must get the API's error, which alone says that the effect may have happened.
        return undefined;
      }
    },
  };
}

function idempotencyKeyFor<Effect>(work: Work<Effect>, allow: Allow | undefined): string {
  // With neither a onceKey nor an approval each call is a new use, and the service's key a new one.
  if (allow?.idempotencyKey && (allow.onceKey ?? allow.approval)) return allow.idempotencyKey;
  const hex = digest("idempotency-key", {
    lineage: work.lineage.name,
    work: onceKeyOf(work) ?? work.artifact,
    effectDigest: effectDigest({ ...work.rules, effect: work.effect }),
  }).slice("sha256:".length);
  // In the shape of a UUID, because some APIs take no other, and many no more than 36 characters.
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*$/, "$1-$2-8$3-8$4-$5");
}

function provesNoEffect({ noEffect }: Pick<GuardRules<never>, "noEffect">, error: unknown) {
  try {
    return noEffect?.(error) === true;
  } catch {
    // It met an error of a shape that it did not expect, which proves nothing.
    return false;
  }
}
