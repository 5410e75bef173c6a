import type { Caller } from "#core/access.ts";
import { applyWrite, eventDigest, toWrite, type Write } from "#core/fact.ts";
import type { ObservationInput, ObserveAnswer } from "#core/schemas/observation.ts";
import { requireOutboxRoom } from "#platform/object/outbox.ts";
import { nextId } from "#platform/object/statements.ts";
import { noteUse } from "../cleanup/idle-limit.ts";
import type { LineageContext } from "../context.ts";
import { seenAt } from "../repeats.ts";
import { ensureLineage, isFaulted } from "../state.ts";
import { facts } from "../tables.ts";
import { nextGeneration } from "./generation-floor.ts";
import { noteRefusedChanges } from "./refused-changes.ts";
import { findFact, observationOf } from "./rows.ts";
import { storeFact, storeMissingValue } from "./store-fact.ts";

export function observe(
  context: LineageContext,
  input: ObservationInput,
  caller: Caller,
): ObserveAnswer {
  try {
    return context.transact(caller, () => {
      ensureLineage(context);
      return { ...applyObservation(context, input), faulted: isFaulted(context) };
    });
  } catch (error) {
    noteRefusedChanges(context, [input], caller);
    throw error;
  }
}

export function applyObservation(
  context: LineageContext,
  input: ObservationInput,
): Omit<ObserveAnswer, "faulted"> {
  const write = toWrite(input, context.now);
  const before = findFact(context, input);
  if (before && input.value !== undefined && write.content?.digest === before.digest)
    storeMissingValue(context, before, JSON.stringify(input.value));
  if (isRepeat(context, input.eventId, write) && before) {
    noteUse(context);
    return { observation: observationOf(context, before), changed: false, staleCount: 0 };
  }
  const { kind, fact: state } = applyWrite(before, write, context.now);
  if (kind === "created" || kind === "confirmed") requireOutboxRoom(context);
  const changed = state.generation !== before?.generation;
  const fact = {
    ...(before ?? {
      id: nextId(context, facts),
      source: "",
      key: input.key,
      stamp: 0,
      replaced: false,
      waiver: null,
    }),
    ...state,
    generation: changed ? nextGeneration(context, before?.generation ?? 0) : state.generation,
  };
  const value = changed && input.value !== undefined ? JSON.stringify(input.value) : undefined;
  if (kind === "unchanged") noteUse(context);
  const staleCount = kind === "unchanged" ? 0 : storeFact(context, kind, before, fact, value);
  const observation = observationOf(
    context,
    kind === "unchanged" ? fact : { ...fact, waiver: null },
  );
  return { observation, changed, staleCount };
}

/** Remembers an `eventId`, and says whether it was seen before. */
function isRepeat(context: LineageContext, eventId: string | undefined, write: Write): boolean {
  return eventId !== undefined && seenAt(context, eventId, eventDigest(write)) !== undefined;
}
