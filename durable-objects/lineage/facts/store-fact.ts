import { isOutdated, type Transition } from "#core/fact.ts";
import { inserter, saver } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { noteDoubt } from "../graph/closure.ts";
import { type Invalidation, invalidateFact } from "../graph/invalidate.ts";
import { type FactRow, facts, factVersions } from "../tables.ts";
import { observationOf } from "./rows.ts";

const saveFact = saver(facts);
const insertVersion = inserter(factVersions, "on conflict do nothing");

/**
 * The one way that a fact's row is written, for the lineage's own facts and for copies alike. It
 * marks what required the old generation, and records the event.
 *
 * @returns How many revisions went stale.
 */
export function storeFact(
  context: LineageContext,
  kind: Exclude<Transition["kind"], "unchanged"> | "replaced",
  before: FactRow | undefined,
  after: FactRow,
): number {
  // A waiver answers one spell of suspicion of one generation, and must not outlive it.
  const keepsWaiver = kind === "suspect" && before?.generation === after.generation;
  const fact = keepsWaiver ? after : { ...after, waiver: null };
  saveFact(context, fact);
  if (fact.doubtAt !== null && fact.doubtAt < (before?.doubtAt ?? Infinity)) noteDoubt(context);

  const { id, generation, version } = fact;
  if (generation !== before?.generation && !fact.replaced) {
    insertVersion(context, {
      fact: id,
      generation,
      version,
      digest: isOutdated(fact, generation) ? null : fact.digest,
    });
  }
  const moved = before && isOutdated(fact, before.generation);
  const invalidation: Invalidation | undefined = moved
    ? invalidateFact(context, id, before.generation)
    : undefined;
  context.record(`fact.${kind}`, {
    ...observationOf(context, fact),
    previous: moved ? { version: before.version, generation: before.generation } : undefined,
    ...invalidation?.summary,
  });
  invalidation?.faultOnOverflow();
  return invalidation?.summary.staleCount ?? 0;
}
