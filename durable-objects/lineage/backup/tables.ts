import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** One row, while history holds events that the store lacks: those above `after`, up to `until`. */
export const missedEvents = sqliteTable("arrears", {
  id: integer("id").primaryKey(),
  after: integer("after").notNull(),
  until: integer("until").notNull(),
  /** Whether retention has dropped some of them, and whether an admin has accepted that. */
  gap: text("gap", { enum: ["none", "found", "accepted"] }).notNull(),
  /** Of the events up to this one, the store lacks only the request keys that they used. */
  requestsOnlyUntil: integer("requests_only_until").notNull().default(0),
});

/** The allows whose leases were lost, for as long as those would have been kept. */
export const usedRequests = sqliteTable(
  "used_requests",
  {
    decisionId: text("decision_id").primaryKey(),
    /** As on the lease. Null if its request had none. */
    requestKey: text("request_key"),
    keepUntil: integer("keep_until").notNull(),
  },
  (table) => [
    index("used_requests_key").on(table.requestKey),
    index("used_requests_age").on(table.keepUntil),
  ],
);

/** The pages of a restore, until its last one has come. */
export const stagedPages = sqliteTable("staged_pages", {
  id: integer("id").primaryKey(),
  at: integer("at").notNull(),
  next: text("next"),
  page: text("page").notNull(),
});

/** What names each record of those pages, to find one that is repeated or missing before any is loaded. */
export const stagedNames = sqliteTable("staged_names", {
  name: text("name").primaryKey(),
});
