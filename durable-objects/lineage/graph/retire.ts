import type { Caller } from "#core/access.ts";
import type { InputOf } from "#core/calls/call.ts";
import type { LineageCalls } from "#core/calls/lineage.ts";
import { quote, Refusal } from "#core/problem.ts";
import type { ArtifactSummary, RevisionRef } from "#core/schemas/artifact.ts";
import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { loadUnderHolds } from "../holds/under-holds.ts";
import { firstTryAt } from "../repeats.ts";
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
    const firstAt = firstTryAt(context, "retire", input);
    if (firstAt !== undefined && input.revision === "latest")
      return retiredBy(context, input.id, firstAt);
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

/** What `latest` was at the first try of a call. A revision that was published since must stay. */
function retiredBy(context: LineageContext, id: string, at: number): RevisionRef {
  const query = "select max(revision) from revisions where artifact = ? and retired_at <= ?";
  const revision = scalar(context, query, id, at);
  if (revision !== null) return { id, revision };
  throw new Refusal(
    "artifact_not_found",
    `The revision of ${quote(id)} that this request retired is no longer kept.`,
  );
}
