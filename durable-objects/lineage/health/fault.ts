import type { FaultCause } from "#core/schemas/lineage.ts";
import { voidOpenApprovals } from "../approvals/upkeep.ts";
import type { LineageContext } from "../context.ts";
import { stateOf, updateState } from "../state.ts";

/** Makes every gate deny until an admin has run recovery. Call inside a transaction. */
export function fault(context: LineageContext, cause: FaultCause, detail: string): void {
  const state = stateOf(context);
  if (cause === "overflow" && state.faultCause !== null) {
    // The earlier cause may be graver, so it is kept. A running recovery starts over.
    if (state.recoveredUpTo !== null) updateState(context, { recoveredUpTo: 0 });
  } else {
    const faultedAt = state.faultedAt ?? context.now;
    updateState(context, {
      faultCause: cause,
      faultDetail: detail,
      faultedAt,
      recoveredUpTo: null,
    });
  }
  context.record("lineage.faulted", { cause, detail });
  // The store may have missed an approval's use, rejection or withdrawal.
  if (cause === "restored" || cause === "history_diverged") voidOpenApprovals(context, "recovered");
}
