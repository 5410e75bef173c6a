import type { Decision } from "#core/schemas/lease.ts";
import { StillholdsError } from "./error.ts";
import { hasCode } from "./has-code.ts";
import type { Lineage } from "./lineage.ts";
import type { CallOptions } from "./transport.ts";

/** The service asks nobody about an effect that its gate would deny with one of these. */
export const NOT_ASKED = [
  "artifact_stale",
  "artifact_retired",
  "effect_not_authorized",
  "lineage_faulted",
] as const;

export interface Asking extends CallOptions {
  /** Ask before the gate. Otherwise it is done only if the gate says that approval is required. */
  always: boolean;
  /** How long to wait for a person, in all. */
  waitMs: number;
  ask(): Promise<unknown>;
  /** Reads the facts and calls the gate. It runs again after a wait, so that no read is old. */
  gate(): Promise<Decision>;
  onPending?: ((id: string) => unknown) | undefined;
}

/** Asks for approval where that is wanted or required, waits for it, and gives the gate's last word. */
export async function decideWithApproval(lineage: Lineage, asking: Asking): Promise<Decision> {
  const { always, waitMs, signal } = asking;
  const end = performance.now() + waitMs;
  let asked = always;
  let refusal = always ? await refusalOf(asking) : undefined;
  for (;;) {
    const decision = await asking.gate();
    if (decision.allowed) {
      if (!always || decision.approval) return decision;
      // What stopped the asking has passed since, so the gate did not know that approval is wanted.
      await lineage.leases.report(decision.leaseId, "failed_no_effect");
      throw refusal ?? new StillholdsError("bad_answer", "The gate allowed without the approval.");
    }
    const { code, approval } = decision;
    if (code !== "approval_required") return decision;
    if (!approval && !asked) {
      asked = true;
      refusal = await refusalOf(asking);
      continue;
    }
    if (!approval && refusal) throw refusal;
    if (approval?.state !== "pending") return decision;
    await asking.onPending?.(approval.id);
    const timeoutMs = end - performance.now();
    if (!(timeoutMs > 0)) return decision;
    const { state } = await lineage.approvals.wait(approval, { timeoutMs, signal });
    if (state === "pending") return decision;
  }
}

/** Asks. A refusal is kept and not thrown, so that the gate can give it as a recorded denial. */
async function refusalOf({ ask }: Asking): Promise<unknown> {
  try {
    await ask();
    return undefined;
  } catch (error) {
    if (hasCode(error, ...NOT_ASKED)) return error;
    throw error;
  }
}
