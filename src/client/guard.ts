import { digest, effectDigest } from "#core/digest.ts";
import { assertJson } from "#core/json.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import type { Allow, Denial, Outcome, Read } from "#core/schemas/lease.ts";
import { StillholdsError } from "./error.ts";
import type { Lineage } from "./lineage.ts";
import { type Reader, versionOf } from "./reading.ts";
import type { CallOptions } from "./transport.ts";

/** A reader for each fact, by its key. */
export type Readers = Record<string, Reader>;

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
}

export interface GuardCallOptions extends CallOptions {
  /** Your own id for this work, to find the decision by later. */
  reference?: string | undefined;
}

/** An allow, and the means to say what became of it. Reporting never throws. */
export interface Permit<Effect> {
  allowed: true;
  allow: Allow;
  /** The effect as it was gated, out of reach of later changes to the caller's object. */
  effect: Effect;
  idempotencyKey: string;
  report(outcome: Outcome): Promise<boolean>;
  reportError(error: unknown): Promise<boolean>;
}

/** Runs every reader, and gives the versions in the form that the gate takes. */
export function reread(readers: Readers): Promise<Read[]> {
  return Promise.all(
    Object.entries(readers).map(async ([key, read]) => ({ key, version: versionOf(await read()) })),
  );
}

/** In the shape of a UUID, because some APIs take no other, and many take no more than 36 characters. */
function idempotencyKeyFor(work: object): string {
  const hex = digest("idempotency-key", work).slice("sha256:".length);
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*$/, "$1-$2-8$3-8$4-$5");
}

/** Reads the facts again and asks the gate. */
export async function askPermit<Effect>(
  lineage: Lineage,
  rules: GuardRules<Effect>,
  { id, revision }: RevisionRef,
  given: Effect,
  { signal, reference }: GuardCallOptions = {},
): Promise<Permit<Effect> | Denial> {
  assertJson(given);
  const effect = structuredClone(given);
  const { target, operation, assurance } = rules;
  const onceKey = rules.onceKey?.(effect);
  if (rules.onceKey && typeof onceKey !== "string") {
    throw new StillholdsError("invalid_request", `onceKey gave no text for ${operation}.`);
  }
  const reads = await reread(await rules.facts(effect));
  const artifact = { id, revision };
  const request = { artifact, effect, target, operation, assurance, onceKey, reference, reads };
  const allow = await lineage.gate(request, { signal });
  if (!allow.allowed) return allow;

  // The effect has run by now, so a report that fails must not pass for a failure of the effect.
  const report = (outcome: Outcome) =>
    lineage.leases.report(allow.leaseId, outcome).then(
      () => true,
      () => false,
    );
  if (signal?.aborted) {
    await report("failed_no_effect");
    throw signal.reason;
  }
  return {
    allowed: true,
    allow,
    effect,
    idempotencyKey: idempotencyKeyFor({
      lineage: lineage.name,
      work: onceKey ?? artifact,
      effectDigest: effectDigest(request),
    }),
    report,
    reportError: (error) => report(provesNoEffect(rules, error) ? "failed_no_effect" : "unknown"),
  };
}

function provesNoEffect({ noEffect }: Pick<GuardRules<never>, "noEffect">, error: unknown) {
  try {
    return noEffect?.(error) === true;
  } catch {
    // It met an error of a shape that it did not expect, which proves nothing.
    return false;
  }
}

/** What a guarded function is handed beside its effect. */
export interface GuardContext {
  /** The same on every retry and in every process. Pass it to an API that takes one. */
  idempotencyKey: string;
  decisionId: string;
  signal: AbortSignal | undefined;
}

export interface GuardOptions<Effect, Value> extends GuardRules<Effect> {
  run: (effect: Effect, context: GuardContext) => Value | Promise<Value>;
}

/** The function ran and gave `value`, or it was denied and did not run. */
export type GuardResult<Value> =
  | (Allow & {
      value: Value;
      /** False if the service could not be told that the effect is done. */
      reported: boolean;
    })
  | Denial;

/**
 * Wraps a function that calls an ordinary API, so that it runs only while its plan still holds.
 * A denial is a value. An unreachable service, a reader that fails and the function itself throw.
 *
 * @example
 * const refund = guard(lineage, {
 *   target: "payments",
 *   operation: "refund",
 *   facts: () => ({ order: readOrder }),
 *   run: (effect: Refund, { idempotencyKey }) => payments.refund(effect, { idempotencyKey }),
 * });
 * const result = await refund(plan, { orderId: "42", cents: 8000 });
 */
export function guard<Effect, Value>(lineage: Lineage, options: GuardOptions<Effect, Value>) {
  return async (
    plan: RevisionRef,
    effect: Effect,
    call: GuardCallOptions = {},
  ): Promise<GuardResult<Value>> => {
    const permit = await askPermit(lineage, options, plan, effect, call);
    if (!permit.allowed) return permit;
    const { allow, idempotencyKey } = permit;
    const context = { idempotencyKey, decisionId: allow.decisionId, signal: call.signal };
    try {
      const value = await options.run(permit.effect, context);
      return { ...allow, value, reported: await permit.report("done") };
    } catch (error) {
      await permit.reportError(error);
      throw error;
    }
  };
}
