import * as z from "zod";
import { applyWrite, type FactState, suspect, type Transition, type Write } from "#core/fact.ts";
import { LIMITS } from "#core/limits.ts";
import * as field from "#core/schemas/fields.ts";
import { observationInput } from "#core/schemas/observation.ts";

/** The body of a Standard Webhooks delivery. Senders add fields of their own around `data`. */
export const observationEvent = z.object({
  type: z.literal("observation"),
  timestamp: field.time,
  data: observationInput.superRefine((data, context) => {
    for (const name of ["expectedGeneration", "eventId", "observedAt"] as const) {
      if (data[name] === undefined) continue;
      const message = "has no meaning in a webhook, which is ordered by its timestamp";
      context.addIssue({ code: "custom", path: [name], message });
    }
  }),
});

/** A timestamp in milliseconds, keeping the microseconds that `Date.parse` drops. */
export function eventTime(timestamp: string): number {
  return Date.parse(timestamp) + Number(`0.${/\.\d{3}(\d+)/.exec(timestamp)?.[1] ?? 0}`);
}

export interface Ordered extends FactState {
  /** The timestamp of the latest webhook, on the sender's clock. */
  eventAt: number | null;
  /** When the API last wrote this content, on ours. */
  writtenAt: number | null;
}

/**
 * What a webhook makes of a fact, or `late` if the fact is newer. Ordering by time also makes a
 * repeated delivery harmless, however long after the first it comes.
 */
export function applyEvent(
  fact: Ordered | undefined,
  write: Write,
  eventAt: number,
  now: number,
): Transition | "late" {
  const observedAt = Math.min(Math.floor(eventAt), now);
  const taken = () =>
    applyWrite(fact, { ...write, observedAt, expectedGeneration: fact?.generation }, now);
  if (!fact) return taken();
  const sinceEvent = eventAt - (fact.eventAt ?? -Infinity);
  const sinceWrite = eventAt - (fact.writtenAt ?? -Infinity);
  if (sinceEvent < 0 || sinceWrite < -LIMITS.clockSkewMs) return "late";
  if (sinceEvent > 0 && sinceWrite >= 0) return taken();

  // A tie, or so close before a write through the API that the two clocks cannot order them.
  const { content, status } = write;
  const agrees = content
    ? content.version === fact.version && content.digest === fact.digest
    : fact.state === status;
  if (agrees || fact.state !== "current") return { kind: "unchanged", fact };
  const cause = "Two events with different content came too close in time to be ordered.";
  // Dated at the tie, so that any later event clears the suspicion.
  const tiedAt = Math.min(Math.max(observedAt, fact.writtenAt ?? 0), now);
  return { kind: "suspect", fact: suspect(fact, cause, tiedAt) };
}
