import type { RevisionRef } from "#core/schemas/artifact.ts";
import type { Allow, Denial } from "#core/schemas/lease.ts";
import { askPermit, type GuardCallOptions, type GuardRules } from "./guard-permit.ts";
import type { Lineage } from "./lineage.ts";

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
