import { canonicalJson } from "#core/digest.ts";
import {
  applyWrite,
  eventConflict,
  eventDigest,
  type Transition,
  toWrite,
  type Write,
} from "#core/fact.ts";
import type { Observation, ObservationInput } from "#core/schemas/observation.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import { inserter, selecter } from "#platform/object/statements.ts";
import type { SourceContext } from "../../context.ts";
import { describe, findFact, raisesGeneration, storeFact } from "../../facts.ts";
import { seenEvents } from "./tables.ts";

const selectSeen = selecter(seenEvents, "where event_id = ?");
const insertSeen = inserter(seenEvents);

export function observe(
  context: SourceContext,
  input: ObservationInput,
): { observation: Observation; changed: boolean } {
  const write = writeOf(context, input);
  const before = findFact(context, input.key);
  if (input.eventId !== undefined) {
    const digest = eventDigest(write);
    const [seen] = selectSeen(context, input.eventId);
    if (seen && seen.digest !== digest) throw eventConflict(input.eventId);
    if (seen && before) return { observation: describe(context, before), changed: false };
    if (!seen) insertSeen(context, { eventId: input.eventId, digest });
  }
  if (!before) requireOutboxRoom(context);
  const step = applyWrite(before, write, context.now);
  const order = raisesGeneration(step) ? { writtenAt: write.observedAt ?? context.now } : {};
  const fact = storeFact(context, input.key, step, { ...storedValue(input, step), ...order });
  return { observation: describe(context, fact), changed: raisesGeneration(step) };
}

/** No fact lasts longer than its source's maximum age. */
export function writeOf(context: SourceContext, input: ObservationInput): Write {
  const write = toWrite(input, context.now);
  const { maxAgeMs } = context.config;
  if (maxAgeMs === undefined) return write;
  const own = write.validForMs ?? findFact(context, input.key)?.validForMs;
  return { ...write, validForMs: Math.min(own ?? maxAgeMs, maxAgeMs) };
}

/** The value to store with a new generation. */
export function storedValue(
  { value }: ObservationInput,
  step: Transition,
): { value?: string | null } {
  return raisesGeneration(step) ? { value: value === undefined ? null : canonicalJson(value) } : {};
}
