import type { Lease } from "#core/schemas/lease.ts";
import { optionalTimestamp } from "#core/time.ts";
import type { LineageContext } from "../context.ts";
import { deathReason } from "../gate/gate-order.ts";
import { loadStanding, loadToShow } from "../gate/load.ts";
import type { LeaseRow } from "../tables.ts";
import { bindingOf, useOf } from "./binding.ts";
import { leaseIdOf } from "./rows.ts";

export function leaseView(
  context: LineageContext,
  lease: LeaseRow,
  rows = loadToShow(context, lease),
): Lease {
  const consumed = lease.consumedAt !== null;
  const death = consumed ? undefined : deathReason(loadStanding(context, rows));
  return {
    id: leaseIdOf(lease),
    ...bindingOf(lease, rows),
    state: consumed ? "consumed" : death ? "dead" : "open",
    code: death?.code,
    consumedAt: optionalTimestamp(lease.consumedAt),
    decisionId: lease.decisionId ?? undefined,
    outcome: lease.outcome ?? undefined,
    ...useOf(lease),
    kept: lease.usage?.kept,
  };
}
