import type { RevisionSelector } from "#core/calls/lineage.ts";
import { quote, Refusal } from "#core/problem.ts";
import type { RevisionRef } from "#core/schemas/artifact.ts";
import { inserter, nextId, scalar, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { stateOf } from "../state.ts";
import {
  artifacts,
  type CauseRow,
  type ContentRow,
  causes,
  contents,
  factEdges,
  payloads,
  type RevisionRow,
  revisionEdges,
  revisions,
} from "../tables.ts";

const selectArtifact = selecter(artifacts, "where id = ?");
const selectByName = selecter(revisions, "where artifact = ? and revision = ?");
const selectById = selecter(revisions, "where id = ?");
const selectContent = selecter(contents, "where id = ?");
const selectPayload = selecter(payloads, "where id = ?");
const selectCause = selecter(causes, "where id = ?");
const insertCause = inserter(causes);

export const factEdgesOf = selecter(factEdges, "where child = ?");
export const revisionEdgesOf = selecter(revisionEdges, "where child = ?");

function only<Row>([row]: Row[], id: number): Row {
  if (row === undefined) throw new Error(`The store has lost part of revision row ${id}.`);
  return row;
}

export const findArtifact = (context: LineageContext, id: string) => selectArtifact(context, id)[0];
export const findCause = (context: LineageContext, id: number) => selectCause(context, id)[0];
export const revisionById = (context: LineageContext, id: number): RevisionRow =>
  only(selectById(context, id), id);
export const contentOf = (context: LineageContext, { id }: { id: number }): ContentRow =>
  only(selectContent(context, id), id);
/** In canonical form, or empty if only its digest was published. */
export const payloadOf = (context: LineageContext, { id }: { id: number }): string =>
  only(selectPayload(context, id), id).payload;

export function findRevision(
  context: LineageContext,
  { id, revision }: RevisionSelector,
): RevisionRow | undefined {
  const number = revision === "latest" ? findArtifact(context, id)?.latest : revision;
  return number === undefined ? undefined : selectByName(context, id, number)[0];
}

export function requireRevision(context: LineageContext, selector: RevisionSelector): RevisionRow {
  const row = findRevision(context, selector);
  if (row) return row;
  const which = selector.revision === "latest" ? "artifact" : `revision ${selector.revision} of`;
  throw new Refusal("artifact_not_found", `${context.name} has no ${which} ${quote(selector.id)}.`);
}

/** The row id of the next revision. A swept one's is not given again. */
export function nextRevisionId(context: LineageContext): number {
  return Math.max(nextId(context, revisions), (stateOf(context).sweptRevision ?? 0) + 1);
}

export function refOf(row: RevisionRow): RevisionRef {
  return { id: row.artifact, revision: row.revision };
}

/** An expiry counts from its time on, whether or not the alarm has stored it yet. */
export function retiredAt(context: LineageContext, row: RevisionRow): number | null {
  return (
    row.retiredAt ?? (row.expiresAt !== null && row.expiresAt <= context.now ? row.expiresAt : null)
  );
}

export type Cause = Partial<Omit<CauseRow, "id" | "at">>;

export function storeCause(
  context: LineageContext,
  cause: Cause,
  id = nextId(context, causes),
): number {
  insertCause(context, { ...cause, id, at: context.now });
  return id;
}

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
