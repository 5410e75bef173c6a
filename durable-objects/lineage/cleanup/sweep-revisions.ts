import { KEPT_MS } from "#core/limits.ts";
import { numbers, scalar, selecter } from "#platform/object/statements.ts";
import { OPEN } from "../approvals/rows.ts";
import type { LineageContext } from "../context.ts";
import { markDormant } from "../graph/retirement.ts";
import {
  contentOf,
  findArtifact,
  findCause,
  nextRevisionId,
  refOf,
  withinEdgeBudget,
} from "../graph/rows.ts";
import { updateState } from "../state.ts";
import { type RevisionRow, revisions } from "../tables.ts";
import type { SweepPart } from "./sweep.ts";

/** One event names all that a step drops. */
const STEP_REVISIONS = 200;

const selectFinished = selecter(
  revisions,
  `where id < ?1 and id >= ?2 and (retired_at is not null or cause is not null) order by id desc limit ${STEP_REVISIONS}`,
);
const SCANNED_REVISIONS = 10_000;

/** Newest first, because a parent cannot be dropped while a child names it. */
export const sweepRevisions: SweepPart = (context, after, asOf) => {
  const top = scalar(context, "select max(id) from revisions") ?? 0;
  const before = after === null ? top + 1 : Number(after);
  const floor = Math.max(1, before - SCANNED_REVISIONS);
  const found = selectFinished(context, before, floor);
  const rows = [...withinEdgeBudget(context, found)];
  markDormant(
    context,
    rows.filter((row) => row.retiredAt !== null && !row.dormant).map((row) => row.id),
  );

  const aged = rows.map((row) => ({ row, dropAt: finishedAt(context, row) + KEPT_MS.revision }));
  const due = aged.filter(({ dropAt }) => dropAt <= asOf).map(({ row }) => row);
  drop(context, due);
  // An export that is under way tells the revisions that came after its start by their ids.
  if (nextRevisionId(context) <= top) updateState(context, { sweptRevision: top });
  const dropAt = Math.min(...aged.map((one) => one.dropAt).filter((time) => time > asOf));
  const reachedFloor = found.length < STEP_REVISIONS && rows.length === found.length;
  const next = reachedFloor ? floor : (rows.at(-1)?.id ?? floor);
  return { next: next > 1 ? next : null, dropAt: dropAt < Infinity ? dropAt : null };
};

/** A stale revision that is still its artifact's latest is work to redo, and never finished. */
function finishedAt(context: LineageContext, row: RevisionRow): number {
  if (row.retiredAt !== null) return row.retiredAt;
  if (row.revision === findArtifact(context, row.artifact)?.latest) return Infinity;
  const cause = findCause(context, row.cause ?? 0);
  return Math.max(cause?.at ?? Infinity, contentOf(context, row).publishedAt);
}

function drop(context: LineageContext, due: RevisionRow[]): void {
  if (due.length === 0) return;
  const inUse = numbers(
    context,
    `select revision from leases where revision in (select value from json_each(?1))
     union select revision from approvals where ${OPEN} and revision in (select value from json_each(?1))`,
    JSON.stringify(due.map((row) => row.id)),
  );
  const dropped = [];
  for (const row of due) {
    const named = scalar(context, "select 1 from revision_edges where parent = ? limit 1", row.id);
    if (named !== null || inUse.includes(row.id)) continue;
    dropped.push({ ...refOf(row), closureDigest: contentOf(context, row).closureDigest });
    for (const table of ["fact_edges", "revision_edges"])
      context.sql.exec(`delete from ${table} where child = ?`, row.id);
    for (const table of ["payloads", "contents", "revisions"])
      context.sql.exec(`delete from ${table} where id = ?`, row.id);
  }
  if (dropped.length === 0) return;
  context.forget();
  context.record("artifacts.dropped", { revisions: dropped });
}
