import { SERVICE } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import { sendJob } from "#objects/notify/send-job.ts";
import type { Job } from "#platform/object/host.ts";
import { pendingEvents } from "#platform/object/outbox.ts";
import { scalar } from "#platform/object/statements.ts";
import { OPEN } from "../approvals/rows.ts";
import { tellSourcesJob } from "../attempts/tell-sources.ts";
import { abandonedRestoreJob } from "../backup/staged-pages.ts";
import type { LineageContext } from "../context.ts";
import { exists, isFaulted, stateOf } from "../state.ts";
import { idleLimitOf } from "./idle-limit.ts";
import { deleteLineage, unsettledAttempt } from "./remove.ts";
import { LEASE_DROP_AT } from "./sweeps.ts";

const NEVER = Number.MAX_SAFE_INTEGER;

/**
 * Until when a lease keeps its lineage: while it can be used, and with an unknown outcome for as long
 * as it would be kept. A fenced lease has its attempt to speak for it.
 */
const LEASE_NEEDED_UNTIL = `case
  when consumed_at is null then iif(death is null, expires_at, 0)
  when assurance = 'fenced' then 0
  when coalesce(outcome, 'unknown') = 'unknown' or json_extract(usage, '$.kept')
    then coalesce(${LEASE_DROP_AT}, ${NEVER})
  else 0
end`;

/** Deletes a lineage that no caller has used for its `expireAfterIdleMs`. */
export const idleExpiryJob: Job<LineageContext> = {
  name: "expire-lineage",
  dueAt: expiresAt,
  run: (context) =>
    context.transact(SERVICE, () => {
      // Another job of the same alarm may have given it something to wait for.
      if ((expiresAt(context) ?? NEVER) <= context.now) deleteLineage(context, "expired");
    }),
};

export function takeDefaultExpiry(context: LineageContext, { idleMs }: { idleMs: number }) {
  // For some minutes after a deploy, an object may still run with the settings from before.
  if (context.ports.defaultExpiryMs?.() !== idleMs)
    throw new Refusal("unavailable", `${context.name} still has another default. Try again.`);
  if (stateOf(context).settings.expireAfterIdleMs === undefined) context.wakeSoon();
  return {};
}

function expiresAt(context: LineageContext): number | null {
  const limit = exists(context) ? idleLimitOf(context) : undefined;
  // The time of the last use is stored as events are shipped, so it is right only once all are.
  if (limit === undefined || pendingEvents(context) > 0) return null;
  const idleAt = (scalar(context, "select coalesce(used_at, clock) from stream") ?? 0) + limit;
  if (idleAt > context.now) return idleAt;
  if (isUnfinished(context)) return null;
  const leasesEndAt = scalar(context, `select max(${LEASE_NEEDED_UNTIL}) from leases`) ?? 0;
  return leasesEndAt < NEVER ? Math.max(idleAt, leasesEndAt) : null;
}

/** Each of these ends with an event or in a job, and either has the alarm ask again. */
function isUnfinished(context: LineageContext): boolean {
  return (
    isFaulted(context) ||
    unsettledAttempt(context) !== undefined ||
    scalar(context, `select 1 from approvals where ${OPEN} limit 1`) !== null ||
    [sendJob, tellSourcesJob, abandonedRestoreJob].some((job) => job.dueAt(context) !== null)
  );
}
