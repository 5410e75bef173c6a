import { SERVICE } from "#core/access.ts";
import type { Job } from "#platform/object/host.ts";
import { numbers, selecter } from "#platform/object/statements.ts";
import type { LineageContext } from "../context.ts";
import { type RevisionRow, revisions } from "../tables.ts";
import { refOf } from "./rows.ts";

const STEP_REVISIONS = 1000;

const selectExpired = selecter(
  revisions,
  "where expires_at is not null and retired_at is null and expires_at <= ? order by expires_at limit ?",
);

export function storeRetirement(
  context: LineageContext,
  row: RevisionRow,
  at: number,
  reason: string | undefined,
): void {
  context.sql.exec("update revisions set retired_at = ? where id = ?", at, row.id);
  context.record("artifact.retired", { artifact: refOf(row), reason });
  markDormant(context, [row.id]);
}

/** Stores one step's worth of the expiries that have come. */
export function retireExpired(context: LineageContext): void {
  for (const row of selectExpired(context, context.now, STEP_REVISIONS)) {
    storeRetirement(context, row, row.expiresAt ?? context.now, "expired");
  }
}

export const expiryJob: Job<LineageContext> = {
  name: "expire",
  dueAt: (context) => selectExpired(context, Number.MAX_SAFE_INTEGER, 1)[0]?.expiresAt ?? null,
  run: (context) => context.transact(SERVICE, () => retireExpired(context)),
};

/**
 * Makes retired revisions dormant if nothing live requires them, and then their parents likewise.
 * Nothing can be built on a retired revision, so a dormant one stays dormant.
 */
export function markDormant(context: LineageContext, ids: number[]): void {
  const waiting = [...ids];
  for (let id = waiting.pop(); id !== undefined; id = waiting.pop()) {
    const marked = numbers(
      context,
      `update revisions set dormant = 1 where id = ?1 and retired_at is not null and not dormant and not exists (
         select 1 from revision_edges e cross join revisions r on r.id = e.child
         where e.parent = ?1 and e.required = 1 and not r.dormant and r.cause is null
       ) returning id`,
      id,
    );
    if (marked.length === 0) continue;
    waiting.push(
      ...numbers(context, "select parent from revision_edges where child = ? and required", id),
    );
  }
}
