import type { Caller } from "#core/access.ts";
import { afterRefusal } from "#core/fact.ts";
import type { ObservationInput } from "#core/schemas/observation.ts";
import type { LineageContext } from "../context.ts";
import { exists } from "../state.ts";
import { findFact } from "./rows.ts";
import { storeFact } from "./store-fact.ts";

/** Call after observations were refused and rolled back, so that no waiver covers what they offered. */
export function noteRefusedChanges(
  context: LineageContext,
  refused: ObservationInput[],
  caller: Caller,
): void {
  if (!exists(context)) return;
  context.transact(caller, () => {
    for (const input of refused) {
      const fact = findFact(context, input);
      const doubted = fact && afterRefusal(fact, input, context.now);
      if (doubted) storeFact(context, "suspect", fact, { ...fact, ...doubted });
    }
  });
}
