import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Topic } from "#core/schemas/notification.ts";
import type { WebhookSecret } from "#shared/signatures.ts";

/** Kept from an endpoint's first failure until it takes a message, or is put again. */
export interface Trouble {
  since: number;
  /** When the messages that now wait began to fail. Left out once all have been given up. */
  triedSince?: number | undefined;
  /** The time that the receiver named in `Retry-After`. */
  notBefore?: number | undefined;
  givenUp: number;
}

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
  trouble: text("trouble", { mode: "json" }).$type<Trouble>(),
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

export type Message = typeof notifications.$inferSelect;
