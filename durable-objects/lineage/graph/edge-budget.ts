import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import type { RevisionRow } from "../tables.ts";

const PAGE_EDGES = 5000;

/** Yields revisions until their edges have used up a budget, since one revision may have a thousand. */
export function* withinEdgeBudget(
  context: LineageContext,
  rows: RevisionRow[],
  budget = PAGE_EDGES,
): Generator<RevisionRow> {
  const count = `select (select count(*) from fact_edges where child = ?1)
    + (select count(*) from revision_edges where child = ?1)`;
  let edges = 0;
  for (const row of rows) {
    yield row;
    edges += scalar(context, count, row.id) ?? 0;
    if (edges >= budget) return;
  }
}
