import type { Status } from "#core/schemas/artifact.ts";
import { numbers } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findFact } from "../facts/rows.ts";
import { OUTDATED, WAITING } from "../pins/rows.ts";
import { isWaiting } from "../pins/wanted-values.ts";
import { stateOf } from "../state.ts";
import type { RevisionRow } from "../tables.ts";
import { anyDoubt, CLOSURE, CLOSURE_FACTS, needsOfAll } from "./closure.ts";

export type StatusOf = (row: RevisionRow) => Status;

/** Whether a revision with no stale mark may still be stale: invalidation skipped it, or the lineage is faulted. */
export function mayLackMark(context: LineageContext, row: RevisionRow): boolean {
  return row.cause === null && (row.dormant || stateOf(context).faultCause !== null);
}

/** The statuses of these revisions now. Together they cost at most one walk of their joint closure. */
export function statusesOf(context: LineageContext, rows: RevisionRow[]): StatusOf {
  const unmarked = rows.filter((row) => row.cause === null).map((row) => row.id);
  const stale = spread(
    context,
    rows.filter((row) => mayLackMark(context, row)).map((row) => row.id),
    `select closure.id from ${CLOSURE_FACTS} where ${OUTDATED}
     union select r.id from closure cross join revisions r on r.id = closure.id cross join artifacts a on a.id = r.artifact
     where r.cause is not null or r.revision < a.live_from`,
  );
  const needs = needsOfAll(context, unmarked);
  const waits = needs.some((need) => isWaiting(context, need));
  const unheld = context.holds
    .lacking(needs, context.now)
    .flatMap((need) => findFact(context, need)?.id ?? []);
  const suspect = spread(
    context,
    unheld.length > 0 || waits || anyDoubt(context) ? unmarked : [],
    `select closure.id from ${CLOSURE_FACTS} where f.doubt_at <= ?2 or +f.id in (select value from json_each(?3))
     or ${WAITING}`,
    context.now,
    JSON.stringify(unheld),
  );
  // After an overflow the rows are right and only marks are missing. After any other fault nothing is known.
  const trusted = [null, "overflow"].includes(stateOf(context).faultCause);
  return (row) => {
    if (row.cause !== null || stale.has(row.id)) return "stale";
    return suspect.has(row.id) || !trusted ? "suspect" : "fresh";
  };
}

/** Those of `ids` whose closure holds a revision that `seeds` selects. */
function spread(
  context: LineageContext,
  ids: number[],
  seeds: string,
  ...values: SqlStorageValue[]
): Set<number> {
  if (ids.length === 0) return new Set();
  const text = `with recursive ${CLOSURE}, reached(id) as (
      ${seeds}
      union
      select e.child from reached cross join revision_edges e on e.parent = reached.id and e.required = 1
      where +e.child in closure
    ) select value from json_each(?1) where value in reached`;
  return new Set(numbers(context, text, JSON.stringify(ids), ...values));
}
