import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** One row, while history holds events that the store lacks: those above `after`, up to `until`. */
export const missedEvents = sqliteTable("arrears", {
  id: integer("id").primaryKey(),
  after: integer("after").notNull(),
  until: integer("until").notNull(),
  /** Whether retention has dropped some of them, and whether an admin has accepted that. */
  gap: text("gap", { enum: ["none", "found", "accepted"] }).notNull(),
});

/** The pages of a restore, until its last one has come. */
export const stagedPages = sqliteTable("staged_pages", {
  id: integer("id").primaryKey(),
  at: integer("at").notNull(),
  next: text("next"),
  page: text("page").notNull(),
});
