import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Where each kind of sweep stands. */
export const sweeps = sqliteTable("sweeps", {
  name: text("name").primaryKey(),
  /** When the last pass began, and the last event then. */
  startedAt: integer("started_at").notNull(),
  seq: integer("seq").notNull(),
  /** The part that is being swept, and how far. Null between passes. */
  part: integer("part"),
  position: text("position", { mode: "json" }).$type<string | number>(),
  /** When the first row that the pass kept only for being too young can be dropped. */
  dropAt: integer("ripe_at"),
});
