import { type Caller, isVisible } from "#core/access.ts";
import { describeChange } from "#core/describe.ts";
import { LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { Reconciliation, ReconciliationQuery } from "#core/schemas/artifact.ts";
import { selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { underHolds } from "../holds/under-holds.ts";
import { OUTDATED } from "../pins/rows.ts";
import { isFaulted } from "../state.ts";
import { revisions } from "../tables.ts";
import { candidatesFor, inputsToCarry, needsToCarry, rowsOf, sourcesOf } from "./carry-forward.ts";
import { changeOf, pathToCause } from "./changes.ts";
import { withDiffs } from "./diffs.ts";
import { inRedoOrder } from "./redo-order.ts";
import {
  contentOf,
  findCause,
  refOf,
  requireRevision,
  retiredAt,
  withinEdgeBudget,
} from "./rows.ts";
import { statusesOf } from "./statuses.ts";
import { isLiveAt, liveCopies } from "./trouble.ts";

const TO_REDO = `id > ?1 and cause is not null and ${isLiveAt("?3")}`;
/** Joins a revision `r` to its artifact's latest, `l`, if that is stale. */
const STALE_LATEST = `cross join artifacts a on a.id = r.artifact
  cross join revisions l on l.artifact = a.id and l.revision = a.latest and l.cause is not null`;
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
/**
 * The revision ?4, what rests on it, and the stale inputs of those. A new revision is built on its
 * parents' latest, so the walk up goes through those.
 */
const selectStaleAround = selecter(
  revisions,
  `where ${TO_REDO} and id in (
     with recursive below(id) as (
       select ?4
       union
       select e.child from below cross join revision_edges e on e.parent = below.id and e.required = 1
       cross join revisions r on r.id = e.child where r.cause is not null
     ), above(id) as (
       select l.id from below cross join revisions r on r.id = below.id ${STALE_LATEST}
       union
       select l.id from above cross join revision_edges e on e.child = above.id
       cross join revisions r on r.id = e.parent ${STALE_LATEST}
     ) select id from above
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
  if (query.revision !== undefined && query.around === undefined)
    throw invalidField("revision", "goes with around");
  if (query.around !== undefined && query.key !== undefined)
    throw invalidField("key", "does not go with around");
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
  const { key, source = null, around, revision = "latest" } = query;
  const size = query.limit ?? LIMITS.pageItems;
  const select = (after: number, limit: number) => {
    const page = [after, limit, context.now];
    if (key !== undefined) return selectStaleFor(context, ...page, key, source);
    if (around === undefined) return selectStale(context, ...page);
    const centre = requireRevision(context, { id: around, revision });
    return selectStaleAround(context, ...page, centre.id);
  };
  const load = () => {
    const stale = inRedoOrder(context, query.after ?? 0, size + 1, select);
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
