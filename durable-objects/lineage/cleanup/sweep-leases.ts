import { KEPT_MS } from "#core/limits.ts";
import { byAge, sweepJob } from "./sweep.ts";

/** Only through its lease can a onceKey be freed, or an attempt's outcome be shown on it. */
const RIPE_AT = `case
  when consumed_at is null then expires_at + ${KEPT_MS.unusedLease}
  when coalesce(outcome, 'unknown') = 'unknown' and (once_key is not null or assurance = 'fenced') then null
  else expires_at + ${KEPT_MS.consumedLease}
end`;

export const leaseSweep = sweepJob("leases", [byAge("leases", "id", 0, RIPE_AT)]);
