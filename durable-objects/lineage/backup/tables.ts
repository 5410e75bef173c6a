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
  /** When the first thing that the pass kept for its age alone can go. */
  ripeAt: integer("ripe_at"),
});

/** One row, once the lineage has been deleted: new facts start above every generation it had. */
export const remains = sqliteTable("remains", {
  id: integer("id").primaryKey(),
  generationFloor: integer("generation_floor").notNull(),
});

/** One row, while history holds events that the store has not taken in. */
export const arrears = sqliteTable("arrears", {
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
