import { isNotNull } from "drizzle-orm";
import { index, integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { ApprovalRecord } from "#core/schemas/approval.ts";

/** What people wrote. It stays out of history, since it may quote values. */
export interface Words {
  summary?: string | undefined;
  /** Each approver's note, by the id of the key. */
  approving?: Record<string, string | undefined> | undefined;
  ending?: string | undefined;
}

/** Every column but the effect, which may be large and which only an approver reads. */
export const narrowColumns = () => ({
  id: integer("id").primaryKey(),
  approvalId: text("approval_id").notNull(),
  /** The row of its revision while it is open, and null once it has ended. */
  revision: integer("revision"),
  /** While it is open, when it expires. After that, when its effect is dropped, and then null. */
  dueAt: integer("due_at"),
  record: text("record", { mode: "json" }).$type<ApprovalRecord>().notNull(),
  words: text("words", { mode: "json" }).$type<Words>(),
});

/**
 * A row is never deleted, not even with its lineage: it is what says that its effect needs approval.
 * Only the effect and the words are dropped.
 */
export const approvals = sqliteTable(
  "approvals",
  { ...narrowColumns(), effect: text("effect") },
  (table) => [
    uniqueIndex("approvals_id").on(table.approvalId),
    index("approvals_due").on(table.revision, table.dueAt).where(isNotNull(table.dueAt)),
  ],
);

export type ApprovalRow = Omit<typeof approvals.$inferSelect, "effect">;
