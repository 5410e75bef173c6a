import { type Caller, SERVICE } from "#core/access.ts";
import { Refusal } from "#core/problem.ts";
import type { Recovery } from "#core/schemas/lineage.ts";
import type { Job } from "#platform/object/host.ts";
import { scalar } from "#platform/object/statements.ts";
import { requireNoGap } from "../backup/catch-up.ts";
import { missedEventsOf } from "../backup/missed-events.ts";
import type { LineageContext } from "../context.ts";
import { type Cause, storeCause } from "../graph/rows.ts";
import { updatePin } from "../pins/rows.ts";
import { isFaulted, newEpoch, stateOf, updateState } from "../state.ts";
import { sqliteProblems } from "./integrity.ts";
import { groundsFor, misjudgedPins, stepAfter } from "./recompute.ts";

const STEPS_PER_RUN = 5;

export function recover(context: LineageContext, _input: unknown, caller: Caller): Recovery {
  requireNoGap(context);
  if (isFaulted(context) && stateOf(context).recoveredUpTo === null) {
    const [damage] = stateOf(context).faultCause === "integrity" ? sqliteProblems(context) : [];
    if (damage) {
      throw new Refusal(
        "store_damaged",
        `Recovery cannot mend this: ${damage} Restore the lineage, or delete it.`,
      );
    }
    context.transact(caller, () => {
      updateState(context, { recoveredUpTo: 0 });
      context.record("recovery.started", {});
    });
  }
  runSteps(context, caller);
  const faulted = isFaulted(context);
  return { done: !faulted, faulted, epoch: stateOf(context).epoch };
}

export const recoveryJob: Job<LineageContext> = {
  name: "recover",
  dueAt: (context) =>
    stateOf(context).recoveredUpTo === null || missedEventsOf(context) ? null : context.now,
  run: (context) => runSteps(context, SERVICE),
};

function runSteps(context: LineageContext, caller: Caller): void {
  for (let count = 0; count < STEPS_PER_RUN; count++) {
    const after = stateOf(context).recoveredUpTo;
    // Used onceKeys and supersessions must be back from history before any gate opens.
    if (after === null || missedEventsOf(context)) return;
    context.transact(caller, () => step(context, after));
  }
}

/** Parents come before children, so one pass is enough. It only ever adds marks. */
function step(context: LineageContext, after: number): void {
  const stored = new Map<string, number>();
  const causeId = (cause: Cause) => {
    const name = JSON.stringify(cause);
    const id = stored.get(name) ?? storeCause(context, cause);
    stored.set(name, id);
    return id;
  };
  let last = after;
  for (const row of stepAfter(context, after)) {
    last = row.id;
    for (const pin of misjudgedPins(context, row)) updatePin(context, pin);
    const grounds = groundsFor(context, row);
    if ((row.cause === null) === (grounds === undefined)) continue;
    // Stale is for good, so a mark that nothing explains stays. It gets an empty cause, which the
    // integrity check accepts.
    const cause = typeof grounds === "number" ? grounds : causeId(grounds ?? {});
    context.sql.exec("update revisions set cause = ? where id = ?", cause, row.id);
  }
  if (scalar(context, "select 1 from revisions where id > ? limit 1", last) !== null) {
    updateState(context, { recoveredUpTo: last });
    return;
  }
  const epoch = newEpoch(context);
  updateState(context, {
    epoch,
    recoveredUpTo: null,
    faultCause: null,
    faultDetail: null,
    faultedAt: null,
  });
  context.record("lineage.recovered", { epoch });
}
