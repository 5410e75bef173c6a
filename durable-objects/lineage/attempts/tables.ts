import { sql } from "drizzle-orm";
import {
  index,
  integer,
  primaryKey,
  sqliteTable,
  text,
  uniqueIndex,
} from "drizzle-orm/sqlite-core";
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

/** The facts that an attempt's token protects, as they stood when it was prepared. */
export const protectedFacts = sqliteTable(
  "protected_facts",
  {
    /** Empty for the lineage's own. */
    source: text("source").notNull(),
    key: text("key").notNull(),
    /** The decision that prepared the attempt. */
    decisionId: text("decision_id").notNull(),
    /** 0 if the row was made afterwards, from an attempt of the first release or from history. */
    generation: integer("generation").notNull(),
    /** Only in such a row. It counts against what was published up to this time. */
    preparedAt: text("prepared_at"),
    target: text("target").notNull(),
    tokenDigest: text("token_digest").notNull(),
    /** `open` until the attempt's fate is known. `untold` has moved, and its source has yet to hear. */
    state: text("state", { enum: ["open", "untold", "moved"] }).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.source, table.key, table.decisionId] }),
    index("protected_facts_decision").on(table.decisionId),
    index("protected_facts_untold").on(table.state).where(sql`state = 'untold'`),
  ],
);

export type AttemptRow = typeof attempts.$inferSelect;
