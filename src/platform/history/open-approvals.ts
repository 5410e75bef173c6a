import { eq, or, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { DrizzleD1Database } from "drizzle-orm/d1";
import { type ApprovalRecord, approvalRecord, isOpen } from "#core/schemas/approval.ts";
import { openApprovals } from "../tables/history.ts";
import { type StoredEvent, type Stream, toEvent } from "./store.ts";

/** These end every open approval of a lineage, also one that its store has lost and cannot name. */
const ENDS_ALL = ["lineage.restored", "history.diverged"];

/** The statements that bring D1's list of open approvals in line with a batch of events. Usually none. */
export function listApprovalsOf(
  db: DrizzleD1Database,
  { kind, name }: Stream,
  batch: StoredEvent[],
): BatchItem<"sqlite">[] {
  if (kind !== "lineage") return [];
  const lastEnd = batch.findLastIndex(({ type }) => ENDS_ALL.includes(type));
  const latest = new Map<string, ApprovalRecord>();
  for (const event of batch.slice(lastEnd + 1)) {
    if (!event.type.startsWith("approval.")) continue;
    const record = approvalRecord.parse(toEvent(event).data.approval);
    latest.set(record.id, record);
  }
  const records = [...latest.values()];
  const ended = records.filter(({ state }) => !isOpen(state)).map(({ id }) => id);
  const open = records
    .filter(({ state }) => isOpen(state))
    .map((one) => [one.id, one.state, Date.parse(one.askedAt), Date.parse(one.expiresAt), one]);

  const statements: BatchItem<"sqlite">[] = [];
  if (ended.length > 0 || lastEnd >= 0) {
    const named = sql`${openApprovals.id} in (select value from json_each(${JSON.stringify(ended)}))`;
    const all = lastEnd >= 0 ? eq(openApprovals.lineage, name) : undefined;
    statements.push(db.delete(openApprovals).where(or(named, all)));
  }
  if (open.length > 0) {
    // Without a `where`, SQLite would read the `on conflict` as part of a join.
    const rows = sql`select value ->> 0, ${name}, value ->> 1, value ->> 2, value ->> 3, value -> 4
      from json_each(${JSON.stringify(open)}) where true`;
    const set = { state: sql`excluded.state`, record: sql`excluded.record` };
    statements.push(
      db.insert(openApprovals).select(rows).onConflictDoUpdate({ target: openApprovals.id, set }),
    );
  }
  return statements;
}
