import type { Caller } from "#core/access.ts";
import { LIMITS } from "#core/limits.ts";
import { invalidField } from "#core/problem.ts";
import type { GraphPage, GraphQuery } from "#core/schemas/artifact.ts";
import { numbers, scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { findFact, observationOf, requireFact } from "../facts/rows.ts";
import { underHolds } from "../holds/under-holds.ts";
import type { RevisionRow } from "../tables.ts";
import { pathToCause } from "./changes.ts";
import { requireRevision, revisionById, withinEdgeBudget } from "./rows.ts";
import { statusesOf } from "./statuses.ts";
import { liveCopies, tallyOf, troubled } from "./trouble.ts";
import { edgesOf, inputsOf, needsToShow, summaryOf } from "./views.ts";

const OLDEST = "select id from revisions where id > ? order by id limit ?";
const NEWEST = "select id from revisions where id < ? order by id desc limit ?";
const PARENTS = "select parent from revision_edges where child = ? order by required desc limit ?";
const CHILDREN =
  "select child from revision_edges where parent = ? order by required desc, child desc limit ?";
const PINNING = `select e.child from facts f cross join fact_edges e on e.fact = f.id
  where f.key = ? and f.source = ? order by e.child desc limit ?`;

/** Revisions with their edges and the facts that those name: a page of all, or a neighbourhood. */
export function graph(
  context: LineageContext,
  query: GraphQuery,
  caller: Caller,
): Promise<GraphPage> {
  requireOneView(query);
  const { key, source, order } = query;
  const asked = () => (key === undefined ? undefined : findFact(context, { source, key }));
  const load = () => {
    const { rows, next } = select(context, query);
    return { nodes: rows.map((row) => ({ row, latest: laterThan(context, row) })), next };
  };
  return underHolds(
    context,
    caller,
    () => [
      ...(order === "trouble" ? liveCopies(context) : []),
      ...(source && key && asked() ? [{ source, key }] : []),
      ...needsToShow(
        context,
        load().nodes.flatMap(({ row, latest }) => (latest ? [row, latest] : row)),
      ),
    ],
    () => {
      const loaded = load();
      const nodes = loaded.nodes.map((node) => ({ ...node, inputs: inputsOf(context, node.row) }));
      const statusOf = statusesOf(
        context,
        nodes.flatMap(({ row, latest = row, inputs }) => [
          row,
          latest,
          ...inputs.parents.map((parent) => parent.row),
        ]),
      );
      const facts = new Map(
        nodes.flatMap(({ inputs }) => inputs.facts.map(({ fact }) => [fact.id, fact] as const)),
      );
      const fact = asked();
      if (fact) facts.set(fact.id, fact);
      return {
        artifacts: nodes.map(({ row, latest, inputs }) => ({
          ...summaryOf(context, row, statusOf(row)),
          dependencies: edgesOf(context, inputs, statusOf, caller),
          latest: latest && { revision: latest.revision, status: statusOf(latest) },
        })),
        observations: [...facts.values()]
          .filter((fact) => !fact.replaced)
          .map((fact) => observationOf(context, fact)),
        next: loaded.next,
        truncated: holdsMoreThan(context, nodes.length),
        tally: order === "trouble" ? tallyOf(context) : undefined,
      };
    },
  );
}

function requireOneView({ around, revision, key, source, after, order }: GraphQuery): void {
  if (around === undefined && revision !== undefined)
    throw invalidField("revision", "goes with around");
  if (key === undefined && source !== undefined) throw invalidField("source", "goes with key");
  if (around !== undefined && key !== undefined)
    throw invalidField("key", "does not go with around");
  if ((around ?? key) !== undefined && (after !== undefined || order !== undefined)) {
    const other = around === undefined ? "key" : "around";
    throw invalidField(after === undefined ? "order" : "after", `does not go with ${other}`);
  }
  if (order === "trouble" && after !== undefined)
    throw invalidField("after", "does not go with the order trouble");
}

function holdsMoreThan(context: LineageContext, revisions: number): boolean {
  return scalar(context, "select 1 from revisions limit 1 offset ?", revisions) !== null;
}

function select(context: LineageContext, query: GraphQuery) {
  const {
    around,
    revision = "latest",
    key,
    source,
    after,
    limit = LIMITS.defaultPageItems,
  } = query;
  const fitting = (ids: number[]) => [
    ...withinEdgeBudget(
      context,
      ids.slice(0, limit).map((id) => revisionById(context, id)),
    ),
  ];
  if (around !== undefined) {
    const centre = requireRevision(context, { id: around, revision });
    return { rows: fitting(neighbourhood(context, centre, limit)), next: null };
  }
  if (key !== undefined) {
    const pinning = numbers(context, PINNING, key, source ?? "", limit);
    // A fact of a replaced source is known only by its pins.
    if (pinning.length === 0) requireFact(context, { source, key });
    return { rows: fitting(pinning), next: null };
  }
  if (query.order === "trouble") {
    const newest = fitting(numbers(context, NEWEST, Number.MAX_SAFE_INTEGER, limit));
    const trouble = holdsMoreThan(context, newest.length) ? troubled(context, limit) : [];
    return { rows: trouble.length > 0 ? fitting(trouble) : newest, next: null };
  }
  const ids =
    query.order === "newest"
      ? numbers(context, NEWEST, after ?? Number.MAX_SAFE_INTEGER, limit + 1)
      : numbers(context, OLDEST, after ?? 0, limit + 1);
  const rows = fitting(ids);
  return { rows, next: ids.length > rows.length ? (rows.at(-1)?.id ?? null) : null };
}

function laterThan(context: LineageContext, row: RevisionRow): RevisionRow | undefined {
  const latest = requireRevision(context, { id: row.artifact, revision: "latest" });
  return latest.id === row.id ? undefined : latest;
}

/**
 * The path to its cause first. Then what it rests on and what rests on it, by turns and nearest
 * first, so that a crowd on one side does not hide the other.
 */
function neighbourhood(context: LineageContext, centre: RevisionRow, limit: number): number[] {
  const walk = (step: string) => {
    const found = new Set([centre.id]);
    for (const id of found) {
      if (found.size >= limit) break;
      for (const other of numbers(context, step, id, limit)) found.add(other);
    }
    return [...found];
  };
  const path = pathToCause(context, centre).path.map((ref) => requireRevision(context, ref).id);
  const [above, below] = [walk(PARENTS), walk(CHILDREN)];
  const byTurns = Array.from({ length: limit }, (_, turn) => [above[turn], below[turn]]).flat();
  return [...new Set([...path, ...byTurns.filter((id) => id !== undefined)])];
}
