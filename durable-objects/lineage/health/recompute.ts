import { scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { OUTDATED } from "../facts/rows.ts";
import { type Cause, findArtifact, withinEdgeBudget } from "../graph/rows.ts";
import { type RevisionRow, revisions } from "../tables.ts";

const STEP_REVISIONS = 2000;
const STEP_EDGES = 50_000;

const selectAfter = selecter(revisions, "where id > ? order by id limit ?");

/** The revisions of one bounded step, in topological order. */
export function stepAfter(context: LineageContext, after: number): Iterable<RevisionRow> {
  return withinEdgeBudget(context, selectAfter(context, after, STEP_REVISIONS), STEP_EDGES);
}

/** Why a revision should be stale, from its own edges and its parents' marks. A number is a stored cause. */
export function groundsFor(context: LineageContext, row: RevisionRow): Cause | number | undefined {
  const [pin] = context.sql
    .exec<{ fact: number; generation: number }>(
      `select e.fact, e.generation from fact_edges e join facts f on f.id = e.fact
       where e.child = ? and e.required and ${OUTDATED} limit 1`,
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
