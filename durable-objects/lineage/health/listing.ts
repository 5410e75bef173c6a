import { timestamp } from "#core/time.ts";
import { failingEndpoints } from "#objects/notify/endpoints.ts";
import { type Listing, troublesAmong } from "#platform/history/store.ts";
import { waitingAttempts } from "../attempts/upkeep.ts";
import type { LineageContext } from "../context.ts";
import { countUnknownOutcomes } from "../leases/unsettled.ts";
import { exists, faultOf, stateOf } from "../state.ts";

/** The lineage's line in D1's directory. */
export function listingOf(context: LineageContext): Listing | null {
  if (!exists(context)) return null;
  const fault = faultOf(context);
  const attempts = waitingAttempts(context);
  const unknownOutcomes = countUnknownOutcomes(context) || undefined;
  const createdAt = timestamp(stateOf(context).createdAt);
  return {
    troubles: troublesAmong({
      lineage_faulted: fault,
      attempt_indeterminate: attempts?.indeterminate,
      attempt_disputed: attempts?.disputed,
      outcome_unknown: unknownOutcomes,
      endpoint_failing: failingEndpoints(context),
    }),
    summary: { createdAt, faulted: fault !== undefined, fault, attempts, unknownOutcomes },
  };
}
