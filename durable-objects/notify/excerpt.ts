import * as z from "zod";
import { attempt } from "#core/fencing/attempt.ts";
import { change } from "#core/schemas/artifact.ts";
import { decisionDetails, reportedOutcome } from "#core/schemas/audit.ts";
import type { HistoryEvent } from "#core/schemas/history.ts";
import { suspectFact } from "#core/schemas/observation.ts";

/**
 * All that a receiver is told of a decision or its outcome. History holds more that must not leave:
 * notes and reasons that people wrote, and a rule's onceKey, which is made of the effect's values.
 */
export const excerpt = z
  .object({
    ...decisionDetails.pick({
      code: true,
      artifact: true,
      target: true,
      operation: true,
      assurance: true,
      leaseId: true,
      reference: true,
      rule: true,
      usedBy: true,
      shadow: true,
      traceparent: true,
    }).shape,
    ...reportedOutcome.pick({ outcome: true, kept: true }).shape,
    changed: z.array(change.pick({ reason: true, source: true, key: true, artifact: true })),
    suspect: z.array(suspectFact.pick({ source: true, key: true })),
    attempt: attempt.pick({ id: true, state: true, cause: true, target: true, operation: true }),
  })
  .partial()
  .extend({ decisionId: z.string() });

/** It has no hashes, since they are those of the whole event. */
export function excerptOf({ stream, seq, type, at, actor, data }: HistoryEvent) {
  return { stream, seq, type, at, actor, data: excerpt.parse(data) };
}
