import { type Caller, isVisible } from "#core/access.ts";
import { describeChange } from "#core/describe.ts";
import { LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { Reconciliation, ReconciliationQuery } from "#core/schemas/artifact.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import type { Need } from "../holds/book.ts";
import { underHolds } from "../holds/under-holds.ts";
import { OUTDATED } from "../pins/rows.ts";
import { isFaulted } from "../state.ts";
import { revisions } from "../tables.ts";
import { candidatesFor, inputsToCarry, needsToCarry, rowsOf, sourcesOf } from "./carry-forward.ts";
import { changeOf, pathToCause } from "./changes.ts";
import { withDiffs } from "./diffs.ts";
import { IS_LATEST } from "./read.ts";
import { contentOf, findCause, refOf, retiredAt, withinEdgeBudget } from "./rows.ts";
import { statusesOf } from "./statuses.ts";

const COPIES_HELD = 10_000;

const TO_REDO = `id > ?1 and cause is not null and retired_at is null and (expires_at is null or expires_at > ?3)
  and ${IS_LATEST}`;
const selectStale = selecter(revisions, `where ${TO_REDO} order by id limit ?2`);
/** Those that rest on a broken pin of the key ?4, whichever change reached them first. */
const selectStaleFor = selecter(
  revisions,
  `where ${TO_REDO} and id in (
     with recursive reached(id) as (
       select e.child from facts f cross join fact_edges e on e.fact = f.id and e.required = 1
       where f.key = ?4 and f.source = coalesce(?5, f.source) and ${OUTDATED}
       union
       select e.child from reached cross join revision_edges e on e.parent = reached.id and e.required = 1
     ) select id from reached
   ) order by id limit ?2`,
);

/** What to redo, in order, and what can be kept. */
export async function reconcile(
  context: LineageContext,
  query: ReconciliationQuery,
  caller: Caller,
): Promise<Reconciliation> {
  if (query.source !== undefined && query.key === undefined)
    throw invalidField("source", "goes with key");
  const plan = await planFor(context, query, caller);
  const causes = await withDiffs(
    context,
    caller,
    plan.items.map((item) => item.cause),
  );
  const items = plan.items.map((item, index) => {
    const cause = causes[index] ?? item.cause;
    return { ...item, cause, reason: describeChange(cause) };
  });
  return { ...plan, items };
}

function planFor(
  context: LineageContext,
  query: ReconciliationQuery,
  caller: Caller,
): Promise<Reconciliation> {
  const { key, source = null } = query;
  const size = query.limit ?? LIMITS.pageItems;
  const load = () => {
    const page = [query.after ?? 0, size + 1, context.now];
    const stale =
      key === undefined
        ? selectStale(context, ...page)
        : selectStaleFor(context, ...page, key, source);
    const items = [...withinEdgeBudget(context, stale.slice(0, size))].map((row) =>
      candidatesFor(context, row),
    );
    return { items, next: stale.length > items.length ? (items.at(-1)?.row.id ?? null) : null };
  };
  return underHolds(
    context,
    caller,
    () => [...liveCopies(context), ...needsToCarry(context, load().items)],
    () => {
      const { items, next } = load();
      const statusOf = statusesOf(context, items.flatMap(rowsOf));
      const reusable = items
        .flatMap(({ inputs, latest }) =>
          inputs.parents.map(({ row }) =>
            statusOf(row) === "stale" ? (latest.get(row.artifact) ?? row) : row,
          ),
        )
        .filter((row) => statusOf(row) === "fresh" && retiredAt(context, row) === null);
      return {
        items: items.map((item) => {
          const { row } = item;
          const { kind, action } = contentOf(context, row);
          const cause = changeOf(context, findCause(context, row.cause ?? 0));
          return {
            artifact: refOf(row),
            kind,
            action,
            reason: describeChange(cause),
            cause,
            ...pathToCause(context, row),
            canCarryForward:
              sourcesOf(item).every((source) => isVisible(caller, source)) &&
              typeof inputsToCarry(context, item, statusOf) !== "string",
          };
        }),
        reusable: [...new Map(reusable.map((row) => [row.id, refOf(row)])).values()],
        faulted: isFaulted(context),
        next,
      };
    },
  );
}

/** The lineage's copies. Any may have changed while the lineage was idle, and made more revisions stale. */
function liveCopies(context: LineageContext): Need[] {
  return context.sql
    .exec<{ source: string; key: string }>(
      "select source, key from facts where source > '' and replaced = 0 limit ?",
      COPIES_HELD,
    )
    .toArray();
}
