import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** In the first database: which one holds each stream. A row is never changed or removed. */
export const placements = sqliteTable("placements", {
  stream: text("stream").primaryKey(),
  number: integer("number").notNull(),
});

/** In the first database: the others that have been given a stream, so that one left unbound is missed. */
export const usedDatabases = sqliteTable("used_databases", {
  number: integer("number").primaryKey(),
});
