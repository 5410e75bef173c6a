import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Window } from "#core/schemas/overview.ts";
import type { StoredAllows, StoredDenials } from "./period-counts.ts";

/** How many decisions there have been, by code. */
export interface Totals {
  decided: Record<string, number>;
  wouldDeny: Record<string, number>;
}

/** One row in each database: the id of the last event that has been counted, and the totals so far. */
export const tally = sqliteTable("tally", {
  id: integer("id").primaryKey(),
  passed: integer("passed").notNull(),
  totals: text("totals", { mode: "json" }).$type<Totals>().notNull(),
  /** Written only to learn whether the database takes writes. */
  probedAt: integer("probed_at"),
});

/** The decisions of one minute of the last hour, or of one hour of the last day. */
export const periods = sqliteTable(
  "periods",
  {
    window: text("window").$type<Window>().notNull(),
    start: integer("start").notNull(),
    allowed: integer("allowed").notNull(),
    denials: text("denials", { mode: "json" }).$type<StoredDenials>().notNull(),
    /** Only a key with prefixes needs these. */
    allows: text("allows", { mode: "json" }).$type<StoredAllows>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.window, table.start] })],
);
