import type { Caller } from "../../../src/core/access.ts";
import { LIMITS } from "../../../src/core/limits.ts";
import { invalidField } from "../../../src/core/problem.ts";
import type { GraphPage, GraphQuery } from "../../../src/core/schemas/artifact.ts";
import { numbers, scalar } from "../../../src/platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { observationOf } from "../facts/rows.ts";
import { underHolds } from "../holds/under-holds.ts";
import type { RevisionRow } from "../tables.ts";
import { pathToCause } from "./changes.ts";
import { withinEdgeBudget } from "./edge-budget.ts";
import { requireRevision, revisionById } from "./rows.ts";
import { statusesOf } from "./statuses.ts";
import { edgesOf, inputsOf, needsToShow, summaryOf } from "./views.ts";

/** Revisions with their edges and the facts that those name: a page of all, or one's neighbourhood. */
export function graph(
  context: LineageContext,
  query: GraphQuery,
  caller: Caller,
): Promise<GraphPage> {
  const { around, revision = "latest", after, limit = LIMITS.defaultPageItems } = query;
  if (around === undefined && revision !== "latest")
    throw invalidField("revision", "goes with around");
  if (around !== undefined && after !== undefined)
    throw invalidField("after", "does not go with around");
  const load = () => {
    const ids =
      around === undefined
        ? numbers(
            context,
            "select id from revisions where id > ? order by id limit ?",
            after ?? 0,
            limit,
          )
        : neighbourhood(context, requireRevision(context, { id: around, revision }), limit);
    return [
      ...withinEdgeBudget(
        context,
        ids.map((id) => revisionById(context, id)),
      ),
    ];
  };
  return underHolds(
    context,
    caller,
    () => needsToShow(context, load()),
    () => {
      const nodes = load().map((row) => ({ row, inputs: inputsOf(context, row) }));
      const statusOf = statusesOf(
        context,
        nodes.flatMap(({ row, inputs }) => [row, ...inputs.parents.map((parent) => parent.row)]),
      );
      const facts = new Map(
        nodes.flatMap(({ inputs }) => inputs.facts.map(({ fact }) => [fact.id, fact] as const)),
      );
      const last = nodes.at(-1)?.row.id ?? after ?? 0;
      const more =
        around === undefined &&
        scalar(context, "select 1 from revisions where id > ? limit 1", last) !== null;
      return {
        artifacts: nodes.map(({ row, inputs }) => ({
          ...summaryOf(context, row, statusOf(row)),
          dependencies: edgesOf(context, inputs, statusOf),
        })),
        observations: [...facts.values()]
          .filter((fact) => !fact.replaced)
          .map((fact) => observationOf(context, fact)),
        next: more ? last : null,
        truncated:
          scalar(context, "select 1 from revisions limit 1 offset ?", nodes.length) !== null,
      };
    },
  );
}

/** The path to its cause first, then parents and children by distance, newest first. */
function neighbourhood(context: LineageContext, centre: RevisionRow, limit: number): number[] {
  const path = pathToCause(context, centre).path.map((ref) => requireRevision(context, ref).id);
  const found = new Set(path);
  for (const id of found) {
    if (found.size >= limit) break;
    const near = numbers(
      context,
      `select parent from revision_edges where child = ?1
       union all select * from (select child from revision_edges where parent = ?1 order by required desc, child desc limit ?2)`,
      id,
      limit,
    );
    for (const other of near) found.add(other);
  }
  return [...found].slice(0, limit);
}
