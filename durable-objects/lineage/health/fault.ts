import type { FaultCause } from "#core/schemas/lineage.ts";
import type { Divergence } from "#platform/object/shipper.ts";
import type { LineageContext } from "../context.ts";
import { exists, stateOf, updateState } from "../state.ts";

/** Makes every gate deny until an admin has run recovery. Call inside a transaction. */
export function fault(context: LineageContext, cause: FaultCause, detail: string): void {
  const state = stateOf(context);
  if (cause === "overflow" && state.faultCause !== null) {
    // A running recovery starts over, and a graver cause stays on show.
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
}

/** The store may have missed changes, so none of its own facts counts until it is read again. */
export function suspectOwnFacts(context: LineageContext, cause: string): void {
  context.sql.exec(
    `update facts set state = 'suspect', doubt_at = ?, cause = ?, waiver = null
     where source = '' and state in ('current', 'suspect')`,
    context.now,
    cause,
  );
  context.forget();
}

export function onDiverged(context: LineageContext, { shipped, found }: Divergence): void {
  if (!exists(context)) return;
  if (found.seq < shipped.seq) {
    fault(
      context,
      "history_diverged",
      `D1 has lost events ${found.seq + 1} to ${shipped.seq} of its history.`,
    );
    return;
  }
  suspectOwnFacts(
    context,
    "The lineage's store is behind its history, and may have missed a change.",
  );
  fault(
    context,
    "history_diverged",
    `D1 holds an event ${found.seq} that this store did not write.`,
  );
}
