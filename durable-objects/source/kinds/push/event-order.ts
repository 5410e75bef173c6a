import {
  applyWrite,
  changeWasHeard,
  type FactState,
  MOVED,
  suspect,
  type Transition,
  type Write,
} from "#core/fact.ts";
import { HEARD } from "#core/heard.ts";
import { LIMITS } from "#core/limits.ts";
import { earliestTime, latest } from "../../dates.ts";
import { UNREAD } from "../../findings.ts";
import type { eventOrder } from "./tables.ts";

// The rules by which the newest event about a key wins, in whatever order the events come. Where
// two disagree and neither is known to be the newer, the fact is suspect and cannot be waived.

export type Order = typeof eventOrder.$inferSelect;

/** What a source knows of one key when an event comes. */
export interface Known {
  fact: FactState | undefined;
  order: Order;
  now: number;
  /** Events up to this time may have been followed by others that the source knows nothing of. */
  unheardUntil: number | undefined;
}

/** What to store for an event. There is no step if it leaves the fact as it is. */
export interface Ruling {
  order: Order;
  step?: Transition | undefined;
  late?: boolean;
}

export const REVOKED = "revoked";
export const UNORDERED = `${HEARD.unordered} cannot be put in order by their dates.`;
const DOUBTED = "It could not be checked after this version was made.";

/** What a fact says, in the form of `Order.said`. */
export function saidBy(fact: Pick<FactState, "state" | "version" | "digest">): string {
  return fact.state === "revoked" ? REVOKED : fact.digest + fact.version;
}

/** Undefined for a write that only says that the fact could not be checked. */
function saidIn({ status, content }: Write): string | undefined {
  if (status === "revoked") return REVOKED;
  return content ? saidBy({ state: status, ...content }) : undefined;
}

/** Where a webhook stands beside the newest event so far. */
export function placeOf({ order, now }: Known, at: number): "newer" | "older" | "unknown" {
  const [eventAt, eventFrom] = [latest(order.eventAt), latest(order.eventFrom)];
  const writtenAt = latest(order.writtenAt);
  // A write through the API is dated by another clock than a webhook is.
  if (at < eventFrom || at < writtenAt - LIMITS.clockSkewMs) return "older";
  if (at <= eventAt || at < writtenAt) return "unknown";
  // An event that is dated ahead may have been overtaken by a revocation with a true date.
  const revokedAt = latest(eventAt === eventFrom ? eventAt : null, writtenAt);
  return order.said === REVOKED && earliestTime(at, now) < revokedAt ? "unknown" : "newer";
}

/** What a webhook with the date `at` makes of a fact. */
export function applyEvent(known: Known, write: Write, at: number): Ruling {
  const { fact, now } = known;
  const place = placeOf(known, at);
  if (place === "older") return { order: known.order, late: true };
  const doubts = write.status === "suspect";
  const order = { ...known.order };
  if (doubts) order.doubtedAt = latest(order.doubtedAt, at);
  const said = saidIn(write);
  const doubt = () => (doubts ? suspicion(fact, write.cause, at, now) : undefined);
  if (said === undefined) return { order, step: doubt() };

  const from = earliestTime(at, now);
  order.eventAt = latest(order.eventAt, at);
  // A sender that could not check a fact does not vouch for the time since it last could.
  if (!doubts) order.eventFrom = latest(order.eventFrom, from);
  const observedAt = Math.min(Math.floor(at), now);
  const taken = () => take(fact, { ...write, observedAt }, now);
  if (place === "unknown") {
    if (said !== order.said) return contest({ ...known, order }, UNORDERED, taken);
    // After a restore the fact can be behind the newest event, which is then taken again.
    if (fact && saidBy(fact) === said) return { order, step: doubt() };
  }
  const step = keepDoubt({ ...known, order }, taken(), from, write.cause);
  return { order: { ...order, said: saidBy(step.fact) }, step };
}

/**
 * What a write through the API makes of a fact. Such writes are put in order by
 * `expectedGeneration`, so `observedAt` counts only against webhooks and across a restore.
 */
export function applyObservation(known: Known, write: Write): Ruling {
  const { fact, now } = known;
  const order = { ...known.order };
  const step = applyWrite(fact, write, now);
  const said = saidIn(write);
  const at = write.observedAt ?? now;
  if (write.status === "suspect") {
    order.doubtedAt = latest(order.doubtedAt, now);
    if (step.fact.generation === fact?.generation) return { order, step };
  }
  if (write.observedAt !== undefined && said !== order.said) {
    const behind = !fact || saidBy(fact) !== order.said;
    const newest = latest(order.eventFrom, behind ? order.writtenAt : null);
    if (fact && at < newest - LIMITS.clockSkewMs) return { order, late: true };
    if (at < newest) return contest({ ...known, order }, UNORDERED, () => step);
  }
  // Only a new version clears a revocation, so this write has told nothing.
  if (said !== saidBy(step.fact)) return { order, step };
  if (write.status === "suspect") order.eventAt = latest(order.eventAt, at);
  else order.writtenAt = latest(order.writtenAt, at);
  const unheard =
    step.fact.state === "current" && (write.observedAt ?? Infinity) < latest(known.unheardUntil);
  return {
    order: { ...order, said },
    step: unheard ? doubted(fact, step, HEARD.unheard, now) : step,
  };
}

/** What a genuine event makes of a fact if all that can be read of it is its key, and perhaps its date. */
export function applyUnreadable(
  known: Known,
  at: number,
  cause: string = HEARD.unreadable,
): Ruling {
  const order = { ...known.order, eventAt: latest(known.order.eventAt, at) };
  return contest({ ...known, order }, cause);
}

/** A revocation is kept even if the value that it withdraws has not come yet. */
function take(fact: FactState | undefined, write: Write, now: number): Transition {
  const apply = (held: FactState) =>
    applyWrite(held, { ...write, expectedGeneration: held.generation }, now);
  if (fact) return apply(fact);
  if (write.content) return applyWrite(undefined, write, now);
  return apply(applyWrite(undefined, { ...write, content: UNREAD }, now).fact);
}

/** Keeps a fact suspect if the event that wrote it is not known to be newer than the suspicion. */
function keepDoubt(known: Known, step: Transition, from: number, cause: string | null): Transition {
  const { fact, order, now, unheardUntil } = known;
  const { state } = step.fact;
  if (state === "revoked" || state === "disputed") return step;
  if (from <= latest(unheardUntil))
    return doubted(fact, step, HEARD.unheard, Math.min(latest(unheardUntil), now));
  const doubtedAt = latest(order.doubtedAt);
  if (from > doubtedAt) return step;
  return doubted(
    fact,
    step,
    fact?.cause === MOVED ? HEARD.beforeMove : (cause ?? DOUBTED),
    Math.min(Math.floor(doubtedAt), now),
  );
}

/** A step, with the fact left suspect from `since`. */
function doubted(
  before: FactState | undefined,
  step: Transition,
  cause: string,
  since: number,
): Transition {
  if (before?.generation !== step.fact.generation) {
    return { kind: step.kind, fact: suspect(step.fact, cause, since) };
  }
  return suspicion(before, cause, since, since) ?? step;
}

/** Two events disagree, or one cannot be read. Only an event that is newer than both settles it. */
function contest(known: Known, cause: string, create?: () => Transition): Ruling {
  const { fact, now } = known;
  const order = { ...known.order, said: null };
  const since = Math.min(Math.floor(latest(order.eventAt, order.writtenAt)), now);
  if (fact) return { order, step: suspicion(fact, cause, since, now) };
  const created = create?.();
  if (!created || created.kind === "revoked") return { order, step: created };
  return { order, step: doubted(undefined, created, cause, since) };
}

/**
 * Makes a fact suspect from the date of an event, so that any newer reading clears it. A cause that
 * forbids waivers is never replaced by one that allows them.
 */
function suspicion(
  fact: FactState | undefined,
  cause: string | null,
  at: number,
  now: number,
): Transition | undefined {
  if (fact?.state !== "current" && fact?.state !== "suspect") return undefined;
  const since = Math.min(Math.floor(at), now);
  if (fact.state === "current") return { kind: "suspect", fact: suspect(fact, cause, since) };
  const next = suspect(fact, cause, latest(fact.doubtAt, since));
  if (changeWasHeard(fact) || !changeWasHeard(next)) next.cause = fact.cause;
  return { kind: "suspect", fact: next };
}
