import type { Caller } from "#core/access.ts";
import { CHANGE_REFUSED, changeWasHeard, suspect, toWrite } from "#core/fact.ts";
import type { ObservationInput } from "#core/schemas/observation.ts";
import type { LineageContext } from "../context.ts";
import { exists } from "../state.ts";
import type { FactRow } from "../tables.ts";
import { findFact, isSuspect } from "./rows.ts";
import { storeFact } from "./store-fact.ts";

/**
 * Call after observations were refused and rolled back. A waiver says that nothing is known against
 * a suspect fact. Once other content was offered for it, that is untrue, whichever is the newer.
 */
export function noteRefusedChanges(
  context: LineageContext,
  refused: ObservationInput[],
  caller: Caller,
): void {
  if (!exists(context)) return;
  context.transact(caller, () => {
    for (const input of refused) {
      const fact = findFact(context, input);
      if (!fact || !isSuspect(context, fact) || changeWasHeard(fact)) continue;
      if (!contradicts(input, fact)) continue;
      storeFact(context, "suspect", fact, {
        ...fact,
        ...suspect(fact, CHANGE_REFUSED, context.now),
      });
    }
  });
}

function contradicts(input: ObservationInput, fact: FactRow): boolean {
  // Its date may be the reason that it was refused.
  const { content, status } = toWrite({ ...input, observedAt: undefined }, 0);
  if (!content) return status === "revoked";
  return content.version !== fact.version || content.digest !== fact.digest;
}
