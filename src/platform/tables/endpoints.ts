import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ServiceEndpoint, Topic } from "#core/schemas/notification.ts";
import type { WebhookSecret } from "#shared/signatures.ts";

/** The endpoints that every lineage and source notifies. What waits for one is kept in each object. */
export const serviceEndpoints = sqliteTable("endpoints", {
  name: text("name").primaryKey(),
  url: text("url").notNull(),
  topics: text("topics", { mode: "json" }).$type<Topic[]>().notNull(),
  prefixes: text("prefixes", { mode: "json" }).$type<string[]>(),
  format: text("format").$type<ServiceEndpoint["format"]>().notNull(),
  secrets: text("secrets", { mode: "json" }).$type<WebhookSecret[]>().notNull(),
  /** The address at which the service was called to put the endpoint. Links start with it. */
  serviceUrl: text("service_url").notNull(),
  disabled: integer("disabled", { mode: "boolean" }).notNull(),
  failure: text("failure", { mode: "json" }).$type<NonNullable<ServiceEndpoint["failure"]>>(),
});
