import { KEPT_MS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { numbers, scalar } from "#platform/object/statements.ts";
import { REQUEST_KEPT_UNTIL } from "../backup/used-requests.ts";
import type { LineageContext } from "../context.ts";
import { dropPastValues, dropUnpinned } from "../facts/store-fact.ts";
import { dropUnlistedPins } from "../pins/rows.ts";
import { byAge, STEP_ROWS, type SweepPart, sweepJob } from "./sweep.ts";
import { sweepRevisions } from "./sweep-revisions.ts";

const sweepCauses: SweepPart = (context) => {
  const dropped = numbers(
    context,
    `delete from causes where id in (
       select id from causes where id not in (select cause from revisions where cause is not null) limit ${STEP_ROWS}
     ) returning id`,
  );
  return { next: dropped.length === STEP_ROWS ? 0 : null };
};

const sweepFacts: SweepPart = (context, after, asOf) => {
  const ids = numbers(
    context,
    `select id from facts where id > ? order by id limit ${STEP_ROWS}`,
    after ?? 0,
  );
  const from = Number(after ?? 0);
  const last = ids.at(-1) ?? 0;
  if (!dropUnlistedPins(context, from, last, STEP_ROWS)) return { next: from };
  if (!dropUnpinned(context, from, last, STEP_ROWS)) return { next: from };
  const { done, dropAt } = dropPastValues(context, [from, last], asOf, STEP_ROWS);
  if (!done) return { next: from };
  return { next: ids.length === STEP_ROWS ? last : null, dropAt };
};

export const graphSweep = sweepJob("graph", [
  // A publication names its revisions, and is never younger than they are, so it goes first.
  byAge("publications", "idempotency_key", "", `at + ${KEPT_MS.revision}`),
  byAge("seen_events", "event_id", "", `at + ${KEPT_MS.eventId}`),
  sweepRevisions,
  sweepCauses,
  sweepFacts,
]);

/**
 * A lease whose outcome is unknown stays if it is needed to free a onceKey or an approval, to retry,
 * or to show an attempt's end.
 */
export const LEASE_DROP_AT = `case
  when consumed_at is null then expires_at + ${KEPT_MS.unusedLease}
  when coalesce(outcome, 'unknown') = 'unknown' and (once_key is not null or assurance = 'fenced') then null
  when coalesce(outcome, 'unknown') = 'unknown' and json_extract(usage, '$.approval') is not null then null
  when json_extract(usage, '$.kept') then null
  else ${REQUEST_KEPT_UNTIL}
end`;

const sweepLeases = sweepJob("leases", [byAge("leases", "id", 0, LEASE_DROP_AT)]);

export const leaseSweep: Job<LineageContext> = {
  ...sweepLeases,
  dueAt: (context) =>
    scalar(context, "select 1 from leases limit 1") === null ? null : sweepLeases.dueAt(context),
};
