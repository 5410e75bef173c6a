import { type FactState, factStatus } from "#core/fact.ts";
import { type Copy, HOLD_MARGIN_MS } from "#core/hold.ts";

/** The source's end of a hold: a margin after the lineage's, and never before an earlier grant's. */
export function honouredUntil(now: number, holdMs: number, earlier = 0): number {
  return Math.max(earlier, now + holdMs + HOLD_MARGIN_MS);
}

/**
 * Whether a write must reach the holders before it is settled. A longer deadline need not, since a
 * hold ends with the deadline that it was given.
 */
export function mustDeliver(before: FactState, after: FactState, now: number): boolean {
  return (
    after.generation !== before.generation ||
    after.state !== before.state ||
    factStatus(after, now) !== factStatus(before, now) ||
    (after.state === "current" && (after.doubtAt ?? Infinity) < (before.doubtAt ?? Infinity))
  );
}

/**
 * Whether a lineage that said it needs nothing may be forgotten. Its word is worth nothing if it
 * had a hold when it was asked, or has taken one since: it may be about to publish on it.
 */
export function mayUnsubscribe(askedAt: number, holdUntil: number): boolean {
  return holdUntil <= askedAt;
}

/** A fact as it is sent to a lineage. Only the source's clock can say that it has lapsed. */
export function toCopy(fact: Copy, now: number): Copy {
  const { key, stamp, version, digest, generation, observedAt, validForMs, doubtAt, cause } = fact;
  const state = factStatus(fact, now);
  return { key, stamp, version, digest, generation, state, observedAt, validForMs, doubtAt, cause };
}
