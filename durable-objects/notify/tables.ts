import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Topic } from "#core/schemas/notification.ts";
import type { WebhookSecret } from "#shared/signatures.ts";

export const endpoints = sqliteTable("endpoints", {
  name: text("name").primaryKey(),
  url: text("url").notNull(),
  topics: text("topics", { mode: "json" }).$type<Topic[]>().notNull(),
  secrets: text("secrets", { mode: "json" }).$type<WebhookSecret[]>().notNull(),
  pending: integer("pending").notNull(),
  /** The first event that found the queue full. */
  missedFrom: integer("missed_from"),
  disabled: integer("disabled", { mode: "boolean" }).notNull(),
  failures: integer("failures").notNull(),
  reason: text("reason"),
  retryAt: integer("retry_at").notNull(),
});

export const notifications = sqliteTable(
  "notifications",
  {
    id: integer("id").primaryKey(),
    endpoint: text("endpoint").notNull(),
    /** The same on every attempt, so that a receiver can drop repeats. */
    messageId: text("message_id").notNull(),
    attempts: integer("attempts").notNull(),
    body: text("body").notNull(),
  },
  (table) => [index("notifications_turn").on(table.endpoint, table.attempts)],
);
