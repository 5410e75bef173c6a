import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const keys = sqliteTable("keys", {
  id: text("id").primaryKey(),
  /** SHA-256 of the key. Keys are 192 random bits, so a slow hash would add nothing. */
  hash: text("hash").notNull(),
  name: text("name").notNull(),
  scopes: text("scopes", { mode: "json" }).$type<string[]>().notNull(),
  prefixes: text("prefixes", { mode: "json" }).$type<string[]>(),
  createdAt: integer("created_at").notNull(),
  createdBy: text("created_by").notNull(),
  revokedAt: integer("revoked_at"),
  readPrefixes: text("read_prefixes", { mode: "json" }).$type<string[]>(),
  expiresAt: integer("expires_at"),
});
