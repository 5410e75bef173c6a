import type { Caller } from "#core/access.ts";
import type { AcquireInput } from "#core/calls/lineage.ts";
import type { Denial, Lease } from "#core/schemas/lease.ts";
import { inserter } from "#platform/object/statements.ts";
import { bind } from "../attempts/bind.ts";
import type { LineageContext } from "../context.ts";
import { needsToDecide, subjectOf } from "../gate/load.ts";
import { requireRevision } from "../graph/rows.ts";
import { underHolds } from "../holds/under-holds.ts";
import { leases } from "../tables.ts";
import { draftLease, earlierLease, termsOf } from "./issue.ts";
import { leaseIdOf } from "./rows.ts";
import { bindingOf, leaseView } from "./view.ts";

const insertLease = inserter(leases);

export function acquire(
  context: LineageContext,
  input: AcquireInput,
  caller: Caller,
): Promise<{ lease: Lease } | Denial> {
  const load = () => subjectOf(context, requireRevision(context, input.artifact));
  return underHolds(
    context,
    caller,
    () => needsToDecide(context, load()),
    () => {
      const subject = load();
      const precondition = input.precondition && bind(context, subject, input.precondition);
      const terms = termsOf(input, subject, precondition);
      const key =
        input.idempotencyKey === undefined
          ? undefined
          : { prefix: "key", given: input.idempotencyKey };
      const earlier = earlierLease(context, key, terms);
      if (earlier) return { lease: leaseView(context, earlier, subject) };

      const draft = draftLease(context, subject, terms, { key, denialType: "lease.denied" });
      if ("allowed" in draft) return draft;
      const { lease, waivers } = draft;
      insertLease(context, lease);
      context.record(
        "lease.issued",
        {
          leaseId: leaseIdOf(lease),
          ...bindingOf(lease, subject),
          waivers: waivers.length > 0 ? waivers : undefined,
        },
        { reference: lease.reference },
      );
      return { lease: leaseView(context, lease, subject) };
    },
  );
}
