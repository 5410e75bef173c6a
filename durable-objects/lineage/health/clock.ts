import { resumeEndpoints } from "#objects/notify/retries.ts";
import { voidOpenApprovals } from "../approvals/upkeep.ts";
import type { LineageContext } from "../context.ts";
import { endTimedTrust } from "../facts/store-fact.ts";
import type { Reason } from "../gate/case.ts";
import { exists, newEpoch, updateState } from "../state.ts";

const LEASE_ENDED: Reason = {
  code: "lease_expired",
  detail: "The service's clock went back, so the lease's time cannot be told.",
};

/**
 * Nobody knows which of the two times was the wrong one. So all that passes only until a deadline
 * ends now, and all that waits for a time is brought forward. New work goes on by the new clock.
 */
export function onClockSetBack(context: LineageContext, byMs: number): void {
  const { sql, now } = context;
  context.holds.clear();
  if (!exists(context)) return;
  updateState(context, { epoch: newEpoch(context) });
  sql.exec(
    "update leases set death = ? where death is null and expires_at > ?",
    JSON.stringify(LEASE_ENDED),
    now,
  );
  voidOpenApprovals(context, "recovered");
  endTimedTrust(context, "The service's clock went back, so its validity cannot be told.");
  sql.exec("update attempts set due_at = due_at - ? where state = 'prepared'", byMs);
  sql.exec("update sweeps set started_at = min(started_at, ?)", now);
  resumeEndpoints(context);
}
