import { index, integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Attempt } from "#core/fencing/attempt.ts";

/** A row stands alone, since its lease may be dropped long before the attempt is resolved. */
export const attempts = sqliteTable(
  "attempts",
  {
    id: integer("id").primaryKey(),
    attemptId: text("attempt_id").notNull(),
    state: text("state").$type<Attempt["state"]>().notNull(),
    onceKey: text("once_key"),
    /** When it is overdue if `prepared`, and otherwise when it is dropped. Null while it needs a person. */
    dueAt: integer("due_at"),
    attempt: text("attempt", { mode: "json" }).$type<Attempt>().notNull(),
  },
  (table) => [
    uniqueIndex("attempts_id").on(table.attemptId),
    index("attempts_due").on(table.dueAt, table.state),
  ],
);

export type AttemptRow = typeof attempts.$inferSelect;
