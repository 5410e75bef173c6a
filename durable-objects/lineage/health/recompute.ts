import { isOutdated } from "#core/fact.ts";
import { NARROWING_LIMITS } from "#core/limits.ts";
import { scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { factById } from "../facts/rows.ts";
import { BROKEN_PIN, type BrokenPin } from "../graph/changes.ts";
import { type Cause, findArtifact, withinEdgeBudget } from "../graph/rows.ts";
import { pinsOfEdge } from "../pins/edges.ts";
import { failureOf } from "../pins/judge-pins.ts";
import { LISTED_PINS, PIN_OUTDATED } from "../pins/rows.ts";
import { factEdges, type PinRow, type RevisionRow, revisions } from "../tables.ts";

const STEP_REVISIONS = 2000;
const STEP_EDGES = 50_000;

const selectAfter = selecter(revisions, "where id > ? order by id limit ?");
const selectListing = selecter(factEdges, "where child = ? and pins is not null");

/** The revisions of one bounded step, in topological order. It ends early once judging has cost much. */
export function* stepAfter(context: LineageContext, after: number): Iterable<RevisionRow> {
  for (const row of withinEdgeBudget(
    context,
    selectAfter(context, after, STEP_REVISIONS),
    STEP_EDGES,
  )) {
    yield row;
    if (context.judging.budget.left < NARROWING_LIMITS.stepsPerRequest / 2) return;
  }
}

/**
 * Judges anew a revision's pins that are stored as holding, from what was read and the value now.
 *
 * @returns The rows of those that do not hold, as they should be.
 */
export function misjudgedPins(context: LineageContext, { id }: RevisionRow): PinRow[] {
  return selectListing(context, id)
    .flatMap((edge) => pinsOfEdge(context, factById(context, edge.fact), edge))
    .flatMap(({ fact, generation, narrowing, row }): PinRow | PinRow[] => {
      if (!row || row.failure !== null) return [];
      const broken = { ...row, judgedTo: null, failedAt: fact.generation };
      if (isOutdated(fact, narrowing ? fact.generation : generation))
        return { ...broken, failure: "outdated" };
      if (!narrowing || row.judgedTo !== null) return [];
      const failure = failureOf(context, fact, row, generation, fact.generation);
      // The pin was judged within its own budget, and this check's running out says nothing of it.
      return failure && failure !== "over_budget" ? { ...broken, failure } : [];
    });
}

/** Why a revision should be stale, from its own edges and its parents' marks. A number is a stored cause. */
export function groundsFor(context: LineageContext, row: RevisionRow): Cause | number | undefined {
  const [pin] = context.sql
    .exec<BrokenPin>(
      `select ${BROKEN_PIN} from fact_edges e join facts f on f.id = e.fact ${LISTED_PINS}
       where e.child = ? and e.required and ${PIN_OUTDATED} limit 1`,
      row.id,
    )
    .toArray();
  if (pin) return pin;
  const inherited = scalar(
    context,
    `select r.cause from revision_edges e join revisions r on r.id = e.parent
     where e.child = ? and e.required and r.cause is not null limit 1`,
    row.id,
  );
  if (inherited !== null) return inherited;
  const liveFrom = findArtifact(context, row.artifact)?.liveFrom ?? 0;
  return row.revision < liveFrom ? { artifact: row.artifact, supersededBy: liveFrom } : undefined;
}
