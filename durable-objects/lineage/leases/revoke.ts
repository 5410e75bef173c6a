import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { Refusal } from "#core/problem.ts";
import type { Lease } from "#core/schemas/lease.ts";
import type { LineageContext } from "../context.ts";
import { requireLease, saveLease } from "./rows.ts";
import { leaseView } from "./view.ts";

export function revokeLease(
  context: LineageContext,
  { leaseId, reason }: InputOf<LineageCalls["revokeLease"]>,
  caller: Caller,
): { lease: Lease } {
  return context.transact(caller, () => {
    const lease = requireLease(context, leaseId);
    if (lease.decisionId !== null) {
      throw new Refusal(
        "lease_consumed",
        `Too late to revoke: decision ${lease.decisionId} has used the lease.`,
        { usedBy: lease.decisionId },
      );
    }
    if (lease.death) return { lease: leaseView(context, lease) };
    const detail = `${caller.name} revoked the lease${reason ? `: ${reason}` : "."}`;
    const revoked = { ...lease, death: { code: "lease_revoked" as const, detail } };
    saveLease(context, revoked);
    context.record("lease.revoked", { leaseId, reason }, { reference: lease.reference });
    return { lease: leaseView(context, revoked) };
  });
}
