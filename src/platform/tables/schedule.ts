import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** When Cron should wake each polled source. Losing a row makes facts lapse, never stay fresh. */
export const schedule = sqliteTable(
  "schedule",
  {
    name: text("name").primaryKey(),
    everyMs: integer("every_ms").notNull(),
    phase: integer("phase").notNull(),
    dueAt: integer("due_at").notNull(),
  },
  (table) => [index("schedule_due").on(table.dueAt)],
);

/** One row: Cron's last run. */
export const heartbeat = sqliteTable("heartbeat", {
  id: integer("id").primaryKey(),
  at: integer("at").notNull(),
});
