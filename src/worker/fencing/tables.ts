import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { AdapterSettings } from "#core/fencing/registration.ts";

export const adapters = sqliteTable("adapters", {
  name: text("name").primaryKey(),
  format: integer("format").notNull(),
  settings: text("settings", { mode: "json" }).$type<AdapterSettings>().notNull(),
  updatedAt: integer("updated_at").notNull(),
  updatedBy: text("updated_by").notNull(),
});

/** The last row signs. A private key is derived from its salt and a Worker secret, never stored. */
export const signingKeys = sqliteTable("signing_keys", {
  generation: integer("generation").primaryKey(),
  format: integer("format").notNull(),
  salt: text("salt").notNull(),
  kid: text("kid").notNull(),
  publicKey: text("public_key").notNull(),
  createdAt: integer("created_at").notNull(),
});
