import type { Caller } from "#core/access.ts";
import type { AcquireInput } from "#core/calls/lineage.ts";
import type { Denial, Lease } from "#core/schemas/lease.ts";
import { bind } from "../attempts/bind.ts";
import type { LineageContext } from "../context.ts";
import { decide } from "../gate/decide.ts";
import { loadCase, loadRequest, loadRevision } from "../gate/load.ts";
import { deny, issue } from "../gate/record.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { bindingOf } from "./binding.ts";
import { leaseIdOf } from "./rows.ts";
import { leaseView } from "./view.ts";

export function acquire(
  context: LineageContext,
  input: AcquireInput,
  caller: Caller,
): Promise<{ lease: Lease } | Denial> {
  const call = { caller, effect: input.effect };
  const load = () => loadRevision(context, input.artifact);
  return loadUnderHolds(context, caller, load, (subject): { lease: Lease } | Denial => {
    const precondition = input.precondition && bind(context, subject, input.precondition);
    const rows = loadRequest(context, subject, input, call, precondition);
    if (rows.lease) return { lease: leaseView(context, rows.lease, rows) };
    const verdict = decide(loadCase(context, "acquire", rows, call));
    if (verdict.reason) return deny(context, verdict);
    const lease = issue(context, verdict);
    return { lease: { id: leaseIdOf(lease), ...bindingOf(lease, subject), state: "open" } };
  });
}
