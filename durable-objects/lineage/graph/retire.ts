import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import type { ArtifactSummary } from "#core/schemas/artifact.ts";
import type { LineageContext } from "../context.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { needsOf } from "./closure.ts";
import { publishAnswer } from "./publish.ts";
import { storeRetirement } from "./retirement.ts";
import { contentOf, refOf, requireRevision, retiredAt } from "./rows.ts";

export function retire(
  context: LineageContext,
  input: InputOf<LineageCalls["retire"]>,
  caller: Caller,
): Promise<{ artifact: ArtifactSummary }> {
  // Retiring ends the revision's leases, so it is stored at once. Only the answer waits for sources.
  const ref = context.transact(caller, () => {
    const row = requireRevision(context, input);
    if (retiredAt(context, row) === null) storeRetirement(context, row, context.now, input.reason);
    return refOf(row);
  });
  // A deletion or a restore during the wait can give the row's id to another revision.
  const load = () => {
    const row = requireRevision(context, ref);
    return { row, needs: needsOf(context, contentOf(context, row)) };
  };
  return loadUnderHolds(context, caller, load, ({ row }) => ({
    artifact: publishAnswer(context, row.id, 0).artifact,
  }));
}
