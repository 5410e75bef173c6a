import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { RuleTerms } from "#core/schemas/rule.ts";

export const rules = sqliteTable("rules", {
  name: text("name").primaryKey(),
  /** Raised when terms gain a member, so that older code refuses what it would only half enforce. */
  format: integer("format").notNull(),
  terms: text("terms", { mode: "json" }).$type<RuleTerms>().notNull(),
  version: integer("version").notNull(),
  updatedAt: integer("updated_at").notNull(),
  updatedBy: text("updated_by").notNull(),
});
