import type { AttemptState } from "#core/fencing/attempt.ts";
import type { AttemptAnswer } from "#core/fencing/calls.ts";
import type { Denial } from "#core/schemas/lease.ts";

/** `indeterminate` also stands for an attempt that is still `prepared`: either may have run. */
export type AttemptResult = AttemptAnswer & { state: Exclude<AttemptState, "prepared"> };

/** `denied` means that this call consumed no lease and sent nothing. */
export type FencedResult = AttemptResult | (Denial & { state: "denied" });

export function resultOf({ attempt, receipt, noReceipt, result }: AttemptAnswer): AttemptResult {
  const state = attempt.state === "prepared" ? "indeterminate" : attempt.state;
  return { state, attempt, receipt, noReceipt, result };
}

export const denied = (denial: Denial): FencedResult => ({ ...denial, state: "denied" });
