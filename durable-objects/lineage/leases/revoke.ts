import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { Refusal } from "#core/problem.ts";
import type { Lease } from "#core/schemas/lease.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import type { Reason } from "../gate/case.ts";
import { firstTryAt } from "../repeats.ts";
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
    const revoked = { ...lease, death: revocation(caller, "the lease", reason) };
    saveLease(context, revoked);
    context.record("lease.revoked", { leaseId, reason }, { reference: lease.reference });
    return { lease: leaseView(context, revoked) };
  });
}

/** Ends every lease that is unused and has not expired. Plans stay fresh, so new leases can be taken. */
export function revokeLeases(
  context: LineageContext,
  input: InputOf<LineageCalls["revokeLeases"]>,
  caller: Caller,
): { revoked: number } {
  const { reason } = input;
  return context.transact(caller, () => {
    if (firstTryAt(context, "revokeLeases", input) !== undefined) return { revoked: 0 };
    const open = "consumed_at is null and death is null and expires_at > ?1";
    const revoked = scalar(context, `select count(*) from leases where ${open}`, context.now) ?? 0;
    const death = JSON.stringify(revocation(caller, "every open lease", reason));
    context.sql.exec(`update leases set death = ?2 where ${open}`, context.now, death);
    context.record("leases.revoked", { count: revoked, reason });
    return { revoked };
  });
}

function revocation(caller: Caller, what: string, reason: string | undefined): Reason {
  const detail = `${caller.name} revoked ${what}${reason ? `: ${reason}` : "."}`;
  return { code: "lease_revoked", detail };
}
