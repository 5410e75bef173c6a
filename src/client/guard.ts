import { effectDigest } from "#core/digest.ts";
import { assertJson } from "#core/json.ts";
import type { ArtifactSummary, RevisionRef } from "#core/schemas/artifact.ts";
import type { Allow } from "#core/schemas/lease.ts";
import {
  askPermit,
  type GuardCallOptions,
  type GuardDenial,
  type GuardRules,
  lineageFor,
  type Permit,
  type WhichLineage,
} from "./permit.ts";
import { pinAll } from "./readers.ts";
import type { CallOptions } from "./transport.ts";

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
      /** In shadow mode, the denial despite which the function ran. */
      shadowDenial?: GuardDenial;
    })
  | GuardDenial;

export interface Guarded<Effect, Value> {
  (plan: RevisionRef, effect: Effect, call?: GuardCallOptions): Promise<GuardResult<Value>>;
  /** Reads `facts`, pins them as they say, and publishes a plan that allows only this effect. */
  propose(
    effect: Effect,
    options?: CallOptions & { id?: string | undefined },
  ): Promise<ArtifactSummary>;
}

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
export function guard<Effect, Value>(
  lineage: WhichLineage<Effect>,
  options: GuardOptions<Effect, Value>,
): Guarded<Effect, Value> {
  const guarded = async (plan: RevisionRef, effect: Effect, call: GuardCallOptions = {}) => {
    const { signal, reference } = call;
    const permit = await askPermit(lineage, options, plan, effect, { signal, reference });
    return permit.allowed ? runUnder(permit, options, signal) : permit;
  };
  const propose: Guarded<Effect, Value>["propose"] = async (effect, { id, signal } = {}) => {
    assertJson(effect);
    const action = { effect, target: options.target, operation: options.operation };
    const reads = lineageFor(lineage, effect).track();
    await pinAll(reads, await options.facts(effect), { signal });
    return reads.publish(
      {
        id: id ?? `proposal/${effectDigest(action).slice("sha256:".length, 23)}`,
        kind: "plan",
        payload: { target: action.target, operation: action.operation },
        effects: [action],
        // What else went into the effect cannot be known here.
        completeness: "declared",
      },
      { signal },
    );
  };
  return Object.assign(guarded, { propose });
}

/** Runs the function under a permit, reports its outcome, and tries again where that is allowed. */
export async function runUnder<Effect, Value>(
  permit: Permit<Effect>,
  options: GuardOptions<Effect, Value>,
  signal: AbortSignal | undefined,
): Promise<GuardResult<Value>> {
  const { decision, idempotencyKey } = permit;
  const { decisionId } = decision;
  let value: Value;
  try {
    // Each try gets its own copy, so that a retry sends what was gated.
    const effect = structuredClone(permit.effect);
    value = await options.run(effect, { idempotencyKey, decisionId, signal });
  } catch (error) {
    await permit.reportError(error);
    const again = await permit.retry(error);
    if (again) return runUnder(again, options, signal);
    throw error;
  }
  const ran = { value, reported: await permit.report("done") };
  if (decision.allowed) return { ...decision, ...ran };
  // Callers take `allowed` to mean that the function ran, so it says so here too. There is no lease.
  const assurance = options.assurance ?? "declared";
  return { allowed: true, decisionId, leaseId: "", assurance, ...ran, shadowDenial: decision };
}
