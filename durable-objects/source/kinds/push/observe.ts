import { canonicalJson, digestCanonical } from "#core/digest.ts";
import { eventDigest, MOVED, toWrite, type Write } from "#core/fact.ts";
import { quote, Refusal } from "#core/problem.ts";
import type { Observation, ObservationInput } from "#core/schemas/observation.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import type { SourceContext } from "../../context.ts";
import { latest } from "../../dates.ts";
import { describe, type Fact, findFact, raisesGeneration, storeFact } from "../../facts.ts";
import { applyObservation, type Known, REVOKED, type Ruling } from "./event-order.ts";
import { noteEventId, orderOf, saveOrder, unheardUntil, withEvent } from "./heard.ts";

/** Takes a write through the API. A refusal is returned if what was stored must stay. */
export function observe(
  context: SourceContext,
  input: ObservationInput,
): { observation: Observation; changed: boolean } | Refusal {
  const { key, eventId } = input;
  const write = writeOf(context, input);
  const known = knownOf(context, key);
  const before = known.fact;
  const missing = (advice: string) =>
    new Refusal("fact_not_found", `There is no fact ${quote(key)}. ${advice}`);
  if (!before) requireOutboxRoom(context);
  if (!before && !write.content) {
    // A webhook that is older than this write may still be on its way.
    const at = write.observedAt ?? context.now;
    const { order } = known;
    const heard =
      write.status === "revoked"
        ? { writtenAt: latest(order.writtenAt, at), said: REVOKED }
        : { doubtedAt: latest(order.doubtedAt, at) };
    saveOrder(context, { ...order, ...heard });
    return missing("Observe it first.");
  }
  if (eventId !== undefined && isRepeat(context, known, eventId, write)) {
    if (before) return { observation: describe(context, before), changed: false };
    throw missing(
      `A restore dropped it, and ${quote(eventId)} is from before that. Observe it anew.`,
    );
  }
  const fact = store(context, applyObservation(known, write), input.value) ?? before;
  if (!fact) throw new Error("A write with content left no fact.");
  return { observation: describe(context, fact), changed: fact.generation !== before?.generation };
}

/** Whether an `eventId` was used before. If not, it is added to `known`. */
function isRepeat(context: SourceContext, known: Known, eventId: string, write: Write): boolean {
  const digest = eventDigest(write);
  const order = withEvent(known.order, `${digest} ${eventId}`);
  if (noteEventId(context, eventId, digest) || !order) return true;
  known.order = order;
  // The id may be one that is no longer kept, so a write from that time must not undo a newer one.
  const at = write.observedAt ?? Infinity;
  const newest = latest(order.eventFrom, order.writtenAt, order.doubtedAt);
  return at <= latest(context.state.watch.idsKeptAfter) && at < newest;
}

export function knownOf(context: SourceContext, key: string): Known & { fact: Fact | undefined } {
  const { now } = context;
  const fact = findFact(context, key);
  const order = orderOf(context, key);
  // A version from before a fenced commit is not the one that the commit made.
  if (fact?.cause === MOVED) order.doubtedAt = latest(order.doubtedAt, fact.doubtAt);
  return { fact, order, now, unheardUntil: unheardUntil(context, key) };
}

/** No fact lasts longer than its source's maximum age. */
export function writeOf(context: SourceContext, input: ObservationInput): Write {
  const write = toWrite(input, context.now);
  const { maxAgeMs } = context.config;
  if (maxAgeMs === undefined) return write;
  const own = write.validForMs ?? findFact(context, input.key)?.validForMs;
  return { ...write, validForMs: Math.min(own ?? maxAgeMs, maxAgeMs) };
}

/** Stores a ruling. The event's value goes to a new generation, or to one that had only its digest. */
export function store(
  context: SourceContext,
  { order, step }: Ruling,
  value?: unknown,
): Fact | undefined {
  saveOrder(context, order);
  if (!step) return undefined;
  const text = value === undefined ? null : canonicalJson(value);
  if (raisesGeneration(step)) return storeFact(context, order.key, step, { value: text });
  const fits = text !== null && digestCanonical("value", text) === step.fact.digest;
  return storeFact(context, order.key, step, fits ? { value: text } : {});
}
