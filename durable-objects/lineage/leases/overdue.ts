import { SERVICE } from "#core/access.ts";
import { LIMITS } from "#core/limits.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { recordDecision } from "../gate/record.ts";
import { leases, UNREPORTED } from "../tables.ts";
import { leaseIdOf, saveLease } from "./rows.ts";

const ROWS_PER_STEP = 200;

const INDEXED = `indexed by leases_unreported where ${UNREPORTED}`;
const selectOverdue = selecter(
  leases,
  `${INDEXED} and consumed_at <= ? order by consumed_at limit ${ROWS_PER_STEP}`,
);

/** Records, once, that an effect's outcome has become unknown because no report came in time. */
export const overdueOutcomesJob: Job<LineageContext> = {
  name: "overdue-outcomes",
  dueAt(context) {
    const oldest = scalar(context, `select min(consumed_at) from leases ${INDEXED}`);
    return oldest === null ? null : oldest + LIMITS.outcomeWithinMs;
  },
  run: (context) =>
    context.transact(SERVICE, () => {
      for (const lease of selectOverdue(context, context.now - LIMITS.outcomeWithinMs)) {
        saveLease(context, { ...lease, usage: { ...lease.usage, overdue: true } });
        if (lease.decisionId !== null)
          recordDecision(context, "outcome.overdue", lease.decisionId, {
            leaseId: leaseIdOf(lease),
          });
      }
    }),
};
