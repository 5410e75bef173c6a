import { integer, sqliteTable } from "drizzle-orm/sqlite-core";

/** In the first database: how long sources' changes took to settle, as the buckets of a histogram. */
export const settleTimes = sqliteTable("settle_times", {
  upToMs: integer("up_to_ms").primaryKey(),
  changes: integer("changes").notNull(),
  totalMs: integer("total_ms").notNull(),
});
