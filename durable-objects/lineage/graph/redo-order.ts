import { scalar } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import type { RevisionRow } from "../tables.ts";

/** Finds a stale revision that is older than a stale revision of an artifact that it requires. */
const OVERTAKEN = `select 1 from revisions newer
  cross join revisions older on older.artifact = newer.artifact and older.revision < newer.revision
  cross join revision_edges e on e.parent = older.id and e.required = 1 and e.child < newer.id
  cross join revisions child on child.id = e.child and child.cause is not null
  cross join artifacts a on a.id = child.artifact and a.latest = child.revision
  cross join artifacts b on b.id = newer.artifact and (b.latest = newer.revision or newer.id = ?1)
  where newer.revision > 1 and newer.cause is not null limit 1`;

const PARENTS = `select e.child, r.artifact from json_each(?) ids
  cross join revision_edges e on e.child = ids.value and e.required = 1
  cross join revisions r on r.id = e.parent order by r.id`;

/**
 * A page of the revisions to redo, oldest first, except that each follows those of the artifacts that it
 * requires: it will be built on their new revisions, whichever ones it pinned.
 *
 * @param after The last row of the page before. It keeps its place even if it has been redone since.
 * @param select Gives the revisions to redo in the order of their ids. A limit of -1 gives all.
 */
export function inRedoOrder(
  context: LineageContext,
  after: number,
  limit: number,
  select: (after: number, limit: number) => RevisionRow[],
): RevisionRow[] {
  if (scalar(context, OVERTAKEN, after) === null) return select(after, limit);

  const rows = new Map(select(0, -1).map((row) => [row.id, row]));
  const ids = [...new Set([after, ...rows.keys()])].sort((a, b) => a - b);
  const order = parentsFirst(ids, parentsAmong(context, ids));
  const start = order.indexOf(after) + 1;
  return order.slice(start, start + limit).flatMap((id) => rows.get(id) ?? []);
}

/** For each of these revisions, those of them that belong to an artifact that it requires. */
function parentsAmong(context: LineageContext, ids: number[]): Map<number, number[]> {
  const list = JSON.stringify(ids);
  const ofArtifact = new Map<string, number[]>();
  for (const { id, artifact } of context.sql.exec<{ id: number; artifact: string }>(
    "select r.id, r.artifact from json_each(?) ids cross join revisions r on r.id = ids.value",
    list,
  ))
    ofArtifact.set(artifact, [...(ofArtifact.get(artifact) ?? []), id]);

  const parents = new Map<number, number[]>(ids.map((id) => [id, []]));
  for (const edge of context.sql.exec<{ child: number; artifact: string }>(PARENTS, list))
    parents.get(edge.child)?.push(...(ofArtifact.get(edge.artifact) ?? []));
  return parents;
}

/** Two artifacts can each require an older revision of the other, so the walk must survive a circle. */
function parentsFirst(ids: number[], parents: Map<number, number[]>): number[] {
  const order: number[] = [];
  const seen = new Set<number>();
  const stack = ids.map((id) => ({ id, isReady: false })).reverse();
  for (let step = stack.pop(); step; step = stack.pop()) {
    const { id, isReady } = step;
    if (isReady) order.push(id);
    if (seen.has(id)) continue;
    seen.add(id);
    stack.push({ id, isReady: true });
    for (const parent of [...(parents.get(id) ?? [])].reverse())
      stack.push({ id: parent, isReady: false });
  }
  return order;
}
