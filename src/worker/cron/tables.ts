import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** One row, once the deployment has had a default expiry: how far Cron has told the lineages of it. */
export const defaultExpiry = sqliteTable("default_expiry", {
  id: integer("id").primaryKey(),
  /** The default as Cron last saw it. Null for never. */
  idleMs: integer("idle_ms"),
  /** The lineages whose names follow this one have yet to be told. Null if all have been. */
  after: text("after"),
});
