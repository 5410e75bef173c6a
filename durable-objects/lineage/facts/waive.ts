import { type Caller, requireReach } from "#core/access.ts";
import { factName } from "#core/describe.ts";
import { changeWasHeard, factStatus } from "#core/fact.ts";
import type { Idempotent } from "#core/idempotency-key.ts";
import { Refusal } from "#core/problem.ts";
import type { FactRef, Waiver, WaiverInput } from "#core/schemas/observation.ts";
import { timestamp } from "#core/time.ts";
import type { LineageContext } from "../context.ts";
import { underHolds } from "../holds/under-holds.ts";
import { firstTryAt } from "../repeats.ts";
import { activeWaiver, nameOf, requireFact } from "./rows.ts";
import { storeWaiver } from "./store-fact.ts";

/** Lets one suspect fact pass, at `declared` assurance, until the time is up or the fact is read again. */
export function waive(
  context: LineageContext,
  input: WaiverInput & Idempotent,
  caller: Caller,
): Promise<{ waiver: Waiver }> {
  const { source, key } = input;
  if (source !== undefined) requireReach(caller, source);
  const needs = () =>
    source === undefined ? [] : [{ source, key: requireFact(context, input).key }];
  return underHolds(context, caller, needs, () => {
    const fact = requireFact(context, input);
    const firstAt = firstTryAt(context, "waive", input);
    const waiver = {
      ...nameOf(fact),
      until: timestamp((firstAt ?? context.now) + input.forMs),
      reason: input.reason,
      by: context.actor,
    };
    // A repeat neither lengthens the waiver nor brings back one that has ended.
    if (firstAt !== undefined) return { waiver };
    if (source !== undefined && !context.holds.covers({ source, key }, context.now)) {
      throw new Refusal(
        "cannot_waive",
        `Source ${source} did not answer, so ${factName(input)} may be stale, which no waiver covers.`,
      );
    }
    const status = factStatus(fact, context.now);
    if (status !== "suspect")
      throw new Refusal("cannot_waive", `${factName(input)} is ${status}, not suspect.`);
    if (changeWasHeard(fact)) {
      const detail = `${factName(input)} may have changed, which no waiver covers. ${fact.cause}`;
      throw new Refusal("cannot_waive", detail);
    }
    storeWaiver(context, fact, waiver);
    context.record("waiver.granted", { ...waiver, generation: fact.generation });
    return { waiver };
  });
}

export function endWaiver(
  context: LineageContext,
  ref: FactRef,
  caller: Caller,
): { ended: boolean } {
  if (ref.source !== undefined) requireReach(caller, ref.source);
  return context.transact(caller, () => {
    const fact = requireFact(context, ref);
    if (!activeWaiver(context, fact)) return { ended: false };
    storeWaiver(context, fact, null);
    context.record("waiver.ended", nameOf(fact));
    return { ended: true };
  });
}
